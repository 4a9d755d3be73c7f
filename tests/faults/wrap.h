/* Defines what the linker's --wrap option puts in place of a function. The original is __real_NAME. */
#ifndef SERAC_TESTS_FAULTS_WRAP_H
#define SERAC_TESTS_FAULTS_WRAP_H

#define WRAP(result, name, parameters)                                                                                 \
    result __real_##name parameters;                                                                                   \
    result __wrap_##name parameters;                                                                                   \
    result __wrap_##name parameters

#endif
