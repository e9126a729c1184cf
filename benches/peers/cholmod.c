// Prints the least milliseconds that CHOLMOD takes to order, factorize and solve the symmetric matrix on its input.
#include <cholmod.h>
#include <stdio.h>
#include <time.h>

static void keep_least(double *least, clock_t started) {
    double taken = 1e3 * (double)(clock() - started) / CLOCKS_PER_SEC;
    *least = taken < *least ? taken : *least;
}

int main(void) {
    cholmod_common common;
    cholmod_start(&common);
    common.supernodal = CHOLMOD_SUPERNODAL;
    cholmod_sparse *matrix = cholmod_read_sparse(stdin, &common);
    if (!matrix) return 1;
    matrix->stype = -1;
    cholmod_dense *load = cholmod_ones(matrix->nrow, 1, CHOLMOD_REAL, &common);
    double least[3] = {1e9, 1e9, 1e9};
    for (int round = 0; round < 20; round++) {
        clock_t started = clock();
        cholmod_factor *factor = cholmod_analyze(matrix, &common);
        keep_least(&least[0], started);
        // The second factorization finds its memory ready, as in a run.
        for (int again = 0; again < 2; again++) {
            started = clock();
            cholmod_factorize(matrix, factor, &common);
            keep_least(&least[1], started);
        }
        if (common.status != CHOLMOD_OK) return 1;
        for (int again = 0; again < 10; again++) {
            started = clock();
            cholmod_dense *solution = cholmod_solve(CHOLMOD_A, factor, load, &common);
            keep_least(&least[2], started);
            cholmod_free_dense(&solution, &common);
        }
        cholmod_free_factor(&factor, &common);
    }
    printf("%.2f %.2f %.2f\n", least[0], least[1], least[2]);
}
