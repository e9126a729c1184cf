// siconos METHOD TOLERANCE SECONDS PROBLEM RESULT solves u = W r + q with Siconos Numerics, or is ended by a timer.
// Both files are doubles. PROBLEM: the numbers of contacts and of entries, mu, q, and W's (row, column, value).
// RESULT: the seconds of the solve, and r.
#include <FrictionContactProblem.h>
#include <Friction_cst.h>
#include <NonSmoothDrivers.h>
#include <NumericsMatrix.h>
#include <SolverOptions.h>
#include <SparseBlockMatrix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double *numbers(FILE *file, size_t count) {
    double *values = calloc(count, sizeof(double));
    if (file && fread(values, sizeof(double), count, file) != count) exit(1);
    return values;
}

static SolverOptions *method(const char *name) {
    if (!strcmp(name, "NSGS")) return solver_options_create(SICONOS_FRICTION_3D_NSGS);
    if (!strcmp(name, "PROX")) return solver_options_create(SICONOS_FRICTION_3D_PROX);
    if (!strcmp(name, "NSN-AC")) return solver_options_create(SICONOS_FRICTION_3D_NSN_AC);
    SolverOptions *options = solver_options_create(SICONOS_FRICTION_3D_ADMM);
    options->iparam[SICONOS_FRICTION_3D_ADMM_IPARAM_RHO_STRATEGY] =
        SICONOS_FRICTION_3D_ADMM_RHO_STRATEGY_SCALED_RESIDUAL_BALANCING;
    options->iparam[SICONOS_FRICTION_3D_ADMM_IPARAM_INITIAL_RHO] = SICONOS_FRICTION_3D_ADMM_INITIAL_RHO_NORM_INF;
    return options;
}

int main(int count, char **arguments) {
    FILE *file = count == 6 ? fopen(arguments[4], "rb") : NULL;
    if (!file) return 1;
    double *sizes = numbers(file, 2);
    int contacts = (int)sizes[0], rows = 3 * contacts, entries = (int)sizes[1];
    double *friction = numbers(file, contacts), *q = numbers(file, rows), *entry = numbers(file, 3 * entries);
    NumericsMatrix *scalars = NM_create(NM_SPARSE, rows, rows), *blocks = NM_create(NM_SPARSE_BLOCK, rows, rows);
    NM_triplet_alloc(scalars, entries);
    for (; entries > 0; entries--, entry += 3) NM_entry(scalars, (int)entry[0], (int)entry[1], entry[2]);
    SBM_from_csparse(3, NM_csc(scalars), blocks->matrix1);
    NM_reset_versions(blocks);

    SolverOptions *options = method(arguments[1]);
    options->dparam[SICONOS_DPARAM_TOL] = atof(arguments[2]);
    options->iparam[SICONOS_IPARAM_MAX_ITER] = 1000000000;
    double *result = numbers(NULL, 1 + rows);
    alarm(atoi(arguments[3]));
    clock_t started = clock();
    fc3d_driver(frictionContactProblem_new_with_data(3, contacts, blocks, q, friction), result + 1, numbers(NULL, rows), options);
    result[0] = (double)(clock() - started) / CLOCKS_PER_SEC;
    FILE *out = fopen(arguments[5], "wb");
    return !out || fwrite(result, sizeof(double), 1 + rows, out) != (size_t)(1 + rows) || fclose(out);
}
