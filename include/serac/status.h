/* How every function of the library reports its outcome. */
#ifndef SERAC_STATUS_H
#define SERAC_STATUS_H

#define SERAC_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum serac_status {
    SERAC_OK = 0,
    SERAC_INVALID = 1,         /* a wrong argument, name, type or value */
    SERAC_NOT_FOUND = 2,       /* no such file, namespace, table, view or snapshot */
    SERAC_EXISTS = 3,          /* the file, namespace, table or view is already there */
    SERAC_CORRUPT = 4,         /* stored bytes break their format */
    SERAC_UNSUPPORTED = 5,     /* a feature that serac refuses, or a missing optional library */
    SERAC_IO = 6,              /* the disk, the network or a service failed */
    SERAC_NO_MEMORY = 7,       /* an allocation failed */
    SERAC_LIMIT = 8,           /* input is past a stated limit */
    SERAC_DENIED = 9,          /* credentials are missing, wrong or insufficient */
    SERAC_CANCELLED = 10,      /* the context or the call's token was cancelled */
    SERAC_CONFLICT = 11,       /* a concurrent commit won; nothing was committed */
    SERAC_COMMIT_UNKNOWN = 12, /* the commit may or may not have happened; nothing was cleaned up */
    SERAC_NOT_EMPTY = 13,      /* the namespace still holds something */
} serac_status;

/* Filled when a function returns anything but SERAC_OK. It owns no memory, and every function accepts NULL for it. */
typedef struct serac_error {
    serac_status status;
    char message[2044];
} serac_error;

/* The library's version, such as "0.1.0". */
SERAC_API const char *serac_version(void);

#ifdef __cplusplus
}
#endif

#endif
