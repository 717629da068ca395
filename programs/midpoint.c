// The midpoint of a binary search. It is right over the integers, but the sum can overflow.
//
// safety => fails
// safety --wrap => fails
// safety --conventions mathematical => holds
// safety --assume "high < 1000000" => holds

#include <assert.h>

int read_index(void);

int main(void) {
    int low = read_index(), high = read_index();
    assume(0 <= low && low <= high);
    int middle = (low + high) / 2;
    assert(low <= middle && middle <= high);
    return 0;
}
