/* The release's version, which files record as their writer's. */
#ifndef SERAC_BASE_VERSION_H
#define SERAC_BASE_VERSION_H

const char *library_version(void);

#endif
