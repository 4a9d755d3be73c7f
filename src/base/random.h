/* Randomness: the system's, for ids and secrets, and a seeded sequence, for jitter and tests. */
#ifndef SERAC_BASE_RANDOM_H
#define SERAC_BASE_RANDOM_H

#include "base/error.h"

#define UUID_TEXT_SIZE 37

serac_status random_bytes(void *bytes, size_t size, serac_error *error);
/* A version 4 UUID. */
serac_status random_uuid(char text[UUID_TEXT_SIZE], serac_error *error);
void uuid_to_text(const uint8_t bytes[16], char text[UUID_TEXT_SIZE]);

/* The next number of the sequence (SplitMix64) that `*state` seeds. */
uint64_t random_next(uint64_t *state);

#endif
