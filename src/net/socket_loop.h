/* Waits on the sockets of libcurl's transfers, and chooses which to read.
 *
 * When replies arrive faster than one thread can read them, the oldest is read first. If they took turns, they would
 * all finish at once, and until then would hold their memory and leave the other threads idle. */
#ifndef SERAC_NET_SOCKET_LOOP_H
#define SERAC_NET_SOCKET_LOOP_H

#include <poll.h>

#include "net/curl_api.h"

#define SOCKET_LOOP_TRANSFERS 96
/* A transfer has up to five sockets while it connects, and its connection may outlive it. */
#define SOCKET_LOOP_SOCKETS (6 * SOCKET_LOOP_TRANSFERS)

/* One thread uses it, but any may wake it. It must not move. */
typedef struct socket_loop {
    const curl_api *api;
    CURLM *multi;
    int waker; /* the end of a pipe, whose other end is the first of `sockets` */
    size_t count;
    struct pollfd sockets[SOCKET_LOOP_SOCKETS + 1]; /* oldest first */
} socket_loop;

/* `loop` starts zeroed. Call socket_loop_close() even when this fails. */
serac_status socket_loop_open(socket_loop *loop, const curl_api *api, serac_error *error);
void socket_loop_close(socket_loop *loop);

/* Waits until there is something to do or the loop is woken, and does some of it. */
void socket_loop_step(socket_loop *loop);
void socket_loop_wake(const socket_loop *loop);

#endif
