#include "net/socket_loop.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/system.h"

#define LONGEST_WAIT_MS 60000

static int watch_socket(CURL *easy, curl_socket_t socket, int wanted, void *argument, void *unused)
{
    socket_loop *loop = argument;
    (void)easy;
    (void)unused;
    size_t at = 1;
    while (at < loop->count && loop->sockets[at].fd != socket)
        at++;
    if (wanted != CURL_POLL_REMOVE) {
        if (at == COUNT_OF(loop->sockets))
            return -1;
        int events = (wanted & CURL_POLL_IN ? POLLIN : 0) | (wanted & CURL_POLL_OUT ? POLLOUT : 0);
        loop->sockets[at] = (struct pollfd){socket, (short)events};
        loop->count += at == loop->count;
    } else if (at < loop->count) {
        memmove(&loop->sockets[at], &loop->sockets[at + 1], (--loop->count - at) * sizeof *loop->sockets);
    }
    return 0;
}

serac_status socket_loop_open(socket_loop *loop, const curl_api *api, serac_error *error)
{
    int ends[2];
    if (!system_pipe(ends))
        return fail_errno(error, errno, "cannot start the network thread");
    loop->api = api;
    loop->waker = ends[1];
    loop->sockets[loop->count++] = (struct pollfd){ends[0], POLLIN};
    TRY_ALLOC(loop->multi = api->curl_multi_init(), error);
    api->curl_multi_setopt(loop->multi, CURLMOPT_MAXCONNECTS, (long)SOCKET_LOOP_TRANSFERS);
    api->curl_multi_setopt(loop->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    api->curl_multi_setopt(loop->multi, CURLMOPT_SOCKETDATA, loop);
    return SERAC_OK;
}

void socket_loop_close(socket_loop *loop)
{
    if (loop->multi)
        loop->api->curl_multi_cleanup(loop->multi);
    if (loop->count > 0) {
        close(loop->sockets[0].fd);
        close(loop->waker);
    }
}

void socket_loop_wake(const socket_loop *loop)
{
    /* A full pipe wakes the loop as well. */
    (void)!write(loop->waker, "", 1);
}

/* Of the ready sockets: all that can send, since a request's wait starts only then, and the oldest other. */
static size_t choose_sockets(const socket_loop *loop, curl_socket_t *chosen)
{
    size_t count = 0;
    bool receives = false;
    for (const struct pollfd *each = &loop->sockets[1]; each < loop->sockets + loop->count; each++) {
        bool sends = each->revents & POLLOUT;
        if (!each->revents || (receives && !sends))
            continue;
        chosen[count++] = each->fd;
        receives |= !sends;
    }
    return count;
}

void socket_loop_step(socket_loop *loop)
{
    long wait_ms = -1;
    loop->api->curl_multi_timeout(loop->multi, &wait_ms);
    int ready = poll(loop->sockets, loop->count, wait_ms < 0 ? LONGEST_WAIT_MS : (int)MIN(wait_ms, LONGEST_WAIT_MS));
    char wakes[256];
    if (ready > 0 && loop->sockets[0].revents)
        (void)!read(loop->sockets[0].fd, wakes, sizeof wakes);
    /* Serving a socket changes the list. Whichever one libcurl is given, it also sees to its timers. */
    curl_socket_t chosen[SOCKET_LOOP_SOCKETS] = {CURL_SOCKET_TIMEOUT};
    size_t count = ready > 0 ? choose_sockets(loop, chosen) : 0;
    int running;
    for (size_t i = 0; i < MAX(count, 1); i++)
        loop->api->curl_multi_socket_action(loop->multi, chosen[i], 0, &running);
}
