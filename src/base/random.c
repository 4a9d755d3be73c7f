#include "base/random.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define LARGEST_ENTROPY_REQUEST 256

serac_status random_bytes(void *bytes, size_t size, serac_error *error)
{
    for (size_t done = 0; done < size; done += LARGEST_ENTROPY_REQUEST) {
        if (getentropy((uint8_t *)bytes + done, MIN(size - done, LARGEST_ENTROPY_REQUEST)) != 0)
            return fail_errno(error, errno, "cannot get random bytes");
    }
    return SERAC_OK;
}

serac_status random_uuid(char text[UUID_TEXT_SIZE], serac_error *error)
{
    uint8_t bytes[16];
    TRY(random_bytes(bytes, sizeof bytes, error));
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    uuid_to_text(bytes, text);
    return SERAC_OK;
}

void uuid_to_text(const uint8_t bytes[16], char text[UUID_TEXT_SIZE])
{
    const uint8_t *b = bytes;
    snprintf(text, UUID_TEXT_SIZE, "%02x%02x%02x%02x-%02x%02x-%02x%02x-%02x%02x-%02x%02x%02x%02x%02x%02x", b[0], b[1],
             b[2], b[3], b[4], b[5], b[6], b[7], b[8], b[9], b[10], b[11], b[12], b[13], b[14], b[15]);
}

uint64_t random_next(uint64_t *state)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = (*state ^ *state >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}
