/* Credentials are copied out of their Secret volume because ssh refuses keys that others can read, and git writes. */
#include "runner.h"

#include <dirent.h>
#include <pwd.h>

#define MAX_DEPTH 4 /* Links are followed, so a loop must end. */

static void warn(const char *path) { complain("warning: cannot copy credentials: %s: %s", path, cause()); }

static void copy_tree(const char *source, const char *dest, int depth) {
    DIR *folder = opendir(source);
    if (!folder) {
        warn(source);
        return;
    }
    make_parents(dest, 0777);
    if (mkdir(dest, 0700) == 0) chmod(dest, 0700);
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (!strcmp(entry->d_name, ".") || !strncmp(entry->d_name, "..", 2)) continue;
        char *from = join(source, entry->d_name), *to = join(dest, entry->d_name);
        Text content = {0};
        struct stat status;
        if (depth < MAX_DEPTH && stat(from, &status) == 0 && S_ISDIR(status.st_mode)) copy_tree(from, to, depth + 1);
        else if (!read_file(from, MAX_FILE, &content)) warn(from);
        else if (!write_file(to, &content, O_TRUNC, 0600)) warn(to);
    }
    closedir(folder);
}

static const char *home(void) {
    const char *named = getenv("HOME");
    if (named && *named) return named;
    const struct passwd *user = getpwuid(getuid());
    return user && *user->pw_dir ? user->pw_dir : "/";
}

void copy_credentials(const char *source, const char *dest) {
    copy_tree(source, dest, 0);
    copy_tree(source, home(), 0);
}
