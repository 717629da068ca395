// A server takes a lock for each request, and retries a send that may fail. The lock is always
// given back only if sends do not fail for ever.
//
// safety => holds
// ctlstar "G(locked == 1 -> F locked == 0)" => fails
// ctlstar "G(locked == 1 -> F locked == 0)" --fairness "(at(retry), at(sent))" => holds
// ctlstar "AG EF locked == 0" => holds

#include <assert.h>
#include <stdbool.h>

bool has_request(void);
bool try_to_send(void);

static int locked;

void set(int *lock, int value) {
    assert(*lock != value);
    *lock = value;
}

int main(void) {
    while (true) {
        if (!has_request())
            continue;
        set(&locked, 1);
    retry:
        if (!try_to_send())
            goto retry;
    sent:
        set(&locked, 0);
    }
}
