/* The command's life: starting it, copying its output, passing signals on and stopping it.
 *
 * Signals stay blocked and are read from a descriptor, so there are no handlers to race with. */
#include "runner.h"

#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>

#define NEVER INT64_MAX

static int signals = -1;
static sigset_t inherited_mask;

void catch_signals(void) {
    sigset_t all;
    sigfillset(&all);
    signal(SIGCHLD, SIG_DFL); /* If it were ignored, the kernel would discard the exit code. */
    sigprocmask(SIG_BLOCK, &all, &inherited_mask);
    signals = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signals < 0) die("watch for signals");
}

static int next_signal(void) {
    struct signalfd_siginfo info;
    return read(signals, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

bool sigterm_came(void) {
    while (waitpid(-1, NULL, WNOHANG) > 0) continue; /* Orphans of `kubectl exec`. */
    for (int number; (number = next_signal());)
        if (number == SIGTERM) return true;
    return false;
}

bool wait_for(int watch) {
    for (;;) {
        struct pollfd ready[] = {{.fd = watch, .events = POLLIN}, {.fd = signals, .events = POLLIN}};
        poll(ready, 2, -1);
        if (ready[0].revents) return true;
        if (sigterm_came()) return false;
    }
}

static _Noreturn void become(const char *path, char **argv, const int streams[2], int errors) {
    bool foreground = tcgetpgrp(STDIN_FILENO) == getpgrp();
    setpgid(0, 0);
    if (foreground) tcsetpgrp(STDIN_FILENO, getpid()); /* Or reading a container's terminal would stop it. */
    for (int i = 0; i < 2; i++)
        if (streams[i] >= 0) dup2(streams[i], STDOUT_FILENO + i);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    execv(path, argv);
    write_all(errors, &(int){errno}, sizeof(int));
    _exit(1);
}

bool spawn(Child *child, char **argv, char *const copies[2]) {
    int streams[2] = {-1, -1}, ends[2], error;
    for (int i = 0; i < 2; i++) {
        child->copies[i].from = -1;
        if (!copies[i]) continue;
        make_parents(copies[i], 0777);
        child->copies[i].file = open(copies[i], O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0666);
        if (child->copies[i].file < 0) return complain("cannot copy output to %s: %s", copies[i], cause());
        if (pipe2(ends, O_CLOEXEC) != 0) die("make a pipe");
        child->copies[i].from = ends[0];
        streams[i] = ends[1];
    }
    if (!(child->path = find_program(argv[0]))) return false;
    if (pipe2(ends, O_CLOEXEC) != 0) die("make a pipe");
    pid_t pid = fork();
    if (pid < 0) return complain("cannot start a process: %s", cause());
    if (pid == 0) become(child->path, argv, streams, ends[1]);
    close(ends[1]);
    for (int i = 0; i < 2; i++)
        if (streams[i] >= 0) close(streams[i]);
    if (read(ends[0], &error, sizeof error) == sizeof error) {
        waitpid(pid, NULL, 0);
        explain_exec(child->path, error);
        return false;
    }
    child->pid = pid;
    return true;
}

/* Copies what the pipe holds now and no more, so that a background writer cannot keep the step alive. */
static bool copy_output(Child *child, int i) {
    int held = 0;
    ioctl(child->copies[i].from, FIONREAD, &held);
    for (ssize_t left = held, size; left > 0; left -= size) {
        char block[16384];
        if ((size = read(child->copies[i].from, block, sizeof block)) <= 0) break;
        write_all(STDOUT_FILENO + i, block, (size_t)size);
        if (child->copy_failed || write_all(child->copies[i].file, block, (size_t)size)) continue;
        child->copy_failed = true;
        complain("cannot copy %s to its file: %s", i ? "stderr" : "stdout", cause());
    }
    return held > 0;
}

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static void send_signal(const Child *child, int number) {
    kill(-child->pid, number);
    if (getpgid(child->pid) != child->pid) kill(child->pid, number); /* It left its group. */
    if (number == SIGTERM) send_signal(child, SIGCONT);              /* A stopped process would not see it. */
}

static void ask_to_stop(Child *child, Ending why) {
    if (child->ending == BY_ITSELF || why == BY_WATCH) child->ending = why;
    send_signal(child, SIGTERM);
}

static bool reap(Child *child) {
    bool ended = false;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid != child->pid) continue;
        child->code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        ended = true;
    }
    return ended;
}

void supervise(Child *child, long long timeout, long long grace, int watch) {
    int64_t stop_at = timeout ? now() + timeout : NEVER, kill_at = NEVER;
    for (;;) {
        struct pollfd ready[] = {
            {.fd = child->copies[0].from, .events = POLLIN},
            {.fd = child->copies[1].from, .events = POLLIN},
            {.fd = watch, .events = POLLIN},
            {.fd = signals, .events = POLLIN},
        };
        int64_t left = (stop_at < kill_at ? stop_at : kill_at) - now();
        poll(ready, 4, left < 0 ? 0 : left > INT32_MAX ? INT32_MAX : (int)left);
        for (int i = 0; i < 2; i++)
            if (ready[i].revents && !copy_output(child, i)) child->copies[i].from = -1;
        for (int number; (number = next_signal());) {
            if (number == SIGTERM) ask_to_stop(child, BY_SIGTERM);
            else if (number != SIGCHLD && number != SIGPIPE) send_signal(child, number);
        }
        if (reap(child)) break;
        if (ready[2].revents || now() >= stop_at) {
            ask_to_stop(child, ready[2].revents ? BY_WATCH : BY_TIMEOUT);
            watch = -1, stop_at = NEVER, kill_at = now() + grace;
        } else if (now() >= kill_at) {
            send_signal(child, SIGKILL);
            kill_at = NEVER;
        }
    }
    if (child->ending != BY_ITSELF) kill_leftovers(child);
    for (int i = 0; i < 2; i++)
        if (child->copies[i].from >= 0) copy_output(child, i);
    if (child->code == 127) explain_not_found(child->path);
}

/* The container's end would kill them a moment later. */
void kill_leftovers(const Child *child) {
    if (child->pid > 0) kill(-child->pid, SIGKILL);
}
