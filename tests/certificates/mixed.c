// A little of everything that decides the graph of a C program.
#include <assert.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum mode { IDLE, BUSY };
struct log { char text[8]; } journal;
extern void report(const int *), refill(int *);
static uint8_t level = 250;
enum mode mode;

void __VERIFIER_assert(int condition) { if (!condition) { ERROR: goto ERROR; } }
void keep(char *text, size_t size) { text[0] = 0; }
static int clamp(int value, int most) { return value > most ? most : value; }

int main(int argc, char **argv) {
    int budget = abs(argc), spent = 0, spare;
    char name[4];
    keep(name, sizeof name);
    puts(journal.text);
    while (spent < budget && getchar() != EOF) {
        mode = BUSY;
        level += 3;
        spent = clamp(spent + 1 + (rand() & 1), budget);
        switch (level >> 7) { case 0: report(&spent); break; default: refill(&spare); }
        mode = IDLE;
    }
    assert(spent <= budget && level <= UCHAR_MAX);
    __VERIFIER_assert(mode == IDLE);
    return fprintf(stderr, "%d", spent) < 0;
}
