#include "cli/progress.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/calendar.h"
#include "cli/human.h"

#define BAR_WIDTH 24
#define FIRST_DRAW_MS 200
#define REDRAW_MS 100
#define ERASE_LINE "\r\033[K"

typedef struct progress_bar {
    pthread_mutex_t lock;
    int64_t next_draw_ms; /* 0 until the first report after an erasure */
    bool visible;
} progress_bar;

static void draw(const char *activity, uint64_t done, uint64_t total)
{
    buffer line = {0};
    buffer_append_string(&line, ERASE_LINE);
    human_append_text(&line, slice_from_string(activity), 40);
    if (total) {
        double share = (double)MIN(done, total) / (double)total;
        size_t filled = (size_t)(share * BAR_WIDTH);
        buffer_append_byte(&line, ' ');
        human_append_repeated(&line, "█", filled);
        human_append_repeated(&line, "░", BAR_WIDTH - filled);
        buffer_printf(&line, " %3d%%", (int)(share * 100));
    } else {
        buffer_printf(&line, " %s", human_number((int64_t)done).text);
    }
    if (!line.failed)
        fwrite(line.data, 1, line.size, stderr);
    buffer_free(&line);
}

static void report(void *argument, const char *activity, uint64_t done, uint64_t total)
{
    progress_bar *bar = argument;
    int64_t now = clock_steady_ms();
    pthread_mutex_lock(&bar->lock);
    if (!bar->next_draw_ms)
        bar->next_draw_ms = now + FIRST_DRAW_MS;
    if (now >= bar->next_draw_ms) {
        draw(activity, done, total);
        bar->visible = true;
        bar->next_draw_ms = now + REDRAW_MS;
    }
    pthread_mutex_unlock(&bar->lock);
}

serac_status progress_start(cli *cli, serac_error *error)
{
    if (!isatty(STDERR_FILENO) || cli_flag(cli, "quiet"))
        return SERAC_OK;
    TRY_ALLOC(cli->progress = arena_new(&cli->arena, progress_bar, 1), error);
    pthread_mutex_init(&cli->progress->lock, NULL);
    context_on_progress(cli->context, report, cli->progress);
    return SERAC_OK;
}

void progress_clear(cli *cli)
{
    progress_bar *bar = cli->progress;
    if (!bar)
        return;
    pthread_mutex_lock(&bar->lock);
    if (bar->visible)
        fputs(ERASE_LINE, stderr);
    bar->visible = false;
    bar->next_draw_ms = 0;
    pthread_mutex_unlock(&bar->lock);
}

/* Messages quote names and values from tables, so their control characters are escaped, but for line ends. */
static void print_message(cli *cli, const char *prefix, const char *message)
{
    buffer text = {0};
    buffer_append_string(&text, prefix);
    for (const char *line = message; line;) {
        size_t length = strcspn(line, "\n");
        human_append_text(&text, slice_of(line, length), SIZE_MAX);
        buffer_append_byte(&text, '\n');
        line = line[length] ? line + length + 1 : NULL;
    }
    progress_clear(cli);
    if (text.failed)
        fputs("serac: out of memory\n", stderr);
    else
        fwrite(text.data, 1, text.size, stderr);
    buffer_free(&text);
}

void cli_note(cli *cli, const char *format, ...)
{
    if (cli_flag(cli, "quiet"))
        return;
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    print_message(cli, "", message);
}

void cli_report(cli *cli, const serac_error *error)
{
    print_message(cli, "serac: ", error->message);
}
