// Division by repeated subtraction. The result is right, but a divisor of zero never gets one.
//
// safety => holds
// terminate => fails when d == 0
// terminate --assume "d > 0" => holds

#include <assert.h>

int main(void) {
    int n, d;
    assume(n >= 0 && d >= 0);
    int rest = n;
    while (rest >= d)
        rest -= d;
    assert(0 <= rest && rest < d);
    return 0;
}
