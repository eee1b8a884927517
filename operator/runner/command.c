/* Finding a command, and saying why it cannot run: the kernel's "No such file" rarely means the file itself. */
#include "runner.h"

char *find_program(const char *name) {
    if (strchr(name, '/')) return (char *)name;
    const char *search = getenv("PATH");
    char *forbidden = NULL;
    if (!search) search = "/usr/local/bin:/bin:/usr/bin";
    for (const char *at = search, *end;; at = end + 1) {
        Text path = {0};
        struct stat status;
        end = strchrnul(at, ':');
        addf(&path, "%.*s%s/%s", (int)(end - at), at, end == at ? "." : "", name);
        if (stat(path.bytes, &status) == 0 && S_ISREG(status.st_mode)) {
            if (access(path.bytes, X_OK) == 0) return path.bytes;
            if (!forbidden) forbidden = path.bytes;
        }
        if (!*end) break;
    }
    if (!forbidden) complain("cannot run \"%s\": executable file not found in $PATH (%s)", name, search);
    return forbidden;
}

/* What follows #! on the first line, or NULL. */
static char *shebang(const char *path) {
    Text head = {0};
    read_file(path, 0, &head); /* Leaves the first block. */
    if (strncmp(head.bytes, "#!", 2)) return NULL;
    *strchrnul(head.bytes, '\n') = '\0';
    return head.bytes + 2 + strspn(head.bytes + 2, " \t");
}

static bool blame_carriage_return(const char *path, const char *line) {
    if (!line || !*line || line[strlen(line) - 1] != '\r') return false;
    complain("cannot run %s: its #! line ends in a carriage return (CR); save it with Unix line endings", path);
    return true;
}

void explain_exec(const char *path, int error) {
    char *line = shebang(path);
    if (error == ENOENT && blame_carriage_return(path, line)) return;
    if (error == ENOENT && line)
        complain("cannot run %s: its interpreter %.*s is not in the image", path, (int)strcspn(line, " \t"), line);
    else if (error == ENOENT && access(path, F_OK) == 0)
        complain("cannot run %s: its interpreter (the dynamic loader it was linked for) is not in the image", path);
    else if (error == ENOEXEC)
        complain("cannot run %s: it is neither a program for this architecture nor a script with a #! line", path);
    else
        complain("cannot run %s: %s", path, strerror(error));
}

/* With "#!/usr/bin/env bash\r" the exec succeeds, and it is env that finds nothing. */
void explain_not_found(const char *path) { blame_carriage_return(path, shebang(path)); }
