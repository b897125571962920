/* No call reaches beyond a granted directory, or tells what is there. */

#include "expect.h"

/* Calls that resolve the whole path. */
static void cannot_follow(const char *path) {
  __wasi_filestat_t stat;
  fprintf(stderr, "following %s\n", path);
  FAILS(open_at(WRITABLE, path, 0, RIGHT(FD_READ)), NOTCAPABLE);
  FAILS(__wasi_path_filestat_get(WRITABLE, FOLLOW, path, &stat), NOTCAPABLE);
  FAILS(__wasi_path_filestat_set_times(WRITABLE, FOLLOW, path, 0, 0, __WASI_FSTFLAGS_MTIM), NOTCAPABLE);
  FAILS(__wasi_path_link(WRITABLE, FOLLOW, path, WRITABLE, "stolen"), NOTCAPABLE);
  EQUAL(open_at(WRITABLE, path, OPEN(CREAT) | OPEN(TRUNC), RIGHT(FD_WRITE)) != 0, 1);
}

/* Calls that resolve the last component only if a slash follows it. */
static void cannot_examine(const char *path) {
  __wasi_filestat_t stat;
  uint8_t target[64];
  cannot_follow(path);
  FAILS(__wasi_path_filestat_get(WRITABLE, 0, path, &stat), NOTCAPABLE);
  FAILS(__wasi_path_filestat_set_times(WRITABLE, 0, path, 0, 0, __WASI_FSTFLAGS_MTIM), NOTCAPABLE);
  FAILS(__wasi_path_readlink(WRITABLE, path, target, sizeof target, &count), NOTCAPABLE);
  FAILS(__wasi_path_link(WRITABLE, 0, path, WRITABLE, "stolen"), NOTCAPABLE);
}

/* Calls that work on a name. */
static void cannot_reach(const char *path) {
  cannot_examine(path);
  FAILS(__wasi_path_create_directory(WRITABLE, path), NOTCAPABLE);
  FAILS(__wasi_path_remove_directory(WRITABLE, path), NOTCAPABLE);
  FAILS(__wasi_path_unlink_file(WRITABLE, path), NOTCAPABLE);
  FAILS(__wasi_path_symlink("file", WRITABLE, path), NOTCAPABLE);
  FAILS(__wasi_path_link(WRITABLE, 0, "file", WRITABLE, path), NOTCAPABLE);
  FAILS(__wasi_path_rename(WRITABLE, path, WRITABLE, "stolen"), NOTCAPABLE);
  FAILS(__wasi_path_rename(WRITABLE, "file", WRITABLE, path), NOTCAPABLE);
}

int main(void) {
  WORKS(open_at(WRITABLE, "file", OPEN(CREAT), RIGHT(FD_WRITE)));
  WORKS(__wasi_path_create_directory(WRITABLE, "folder"));
  WORKS(__wasi_path_symlink("../secret", WRITABLE, "own"));
  WORKS(__wasi_path_symlink("../absent", WRITABLE, "dangling"));
  WORKS(__wasi_path_symlink("own", WRITABLE, "chain"));

  char absolute[1024] = {0};
  WORKS(__wasi_path_readlink(WRITABLE, "outside", (uint8_t *)absolute, sizeof absolute - 1, &count));
  FAILS(__wasi_path_symlink(absolute, WRITABLE, "absolute"), NOTCAPABLE);

  const char *beyond[] = {absolute, "..", "../", "./..//", "../secret", "../absent", "folder/../..",
                          "folder/../../secret", "../writable/file", "../read_only/file",
                          "parent/secret", "parent/absent", "parent/.", "parent/writable/file"};
  for (size_t i = 0; i < sizeof beyond / sizeof *beyond; i++) cannot_reach(beyond[i]);

  const char *links[] = {"outside", "parent", "own", "dangling", "chain"};
  for (size_t i = 0; i < sizeof links / sizeof *links; i++) {
    char with_slash[32];
    snprintf(with_slash, sizeof with_slash, "%s/", links[i]);
    cannot_follow(links[i]);
    cannot_examine(with_slash);
    FAILS(__wasi_path_remove_directory(WRITABLE, with_slash), NOTDIR);
    FAILS(__wasi_path_unlink_file(WRITABLE, with_slash), NOTDIR);
    FAILS(__wasi_path_create_directory(WRITABLE, with_slash), EXIST);
    FAILS(__wasi_path_rename(WRITABLE, with_slash, WRITABLE, "stolen"), NOTDIR);
  }

  /* A link that stays inside where it is made is judged again where it is moved to. */
  WORKS(__wasi_path_symlink("../secret", WRITABLE, "folder/moves"));
  WORKS(__wasi_path_rename(WRITABLE, "folder/moves", WRITABLE, "moved"));
  cannot_follow("moved");

  /* A hard link to a symbolic link is one more symbolic link. */
  WORKS(__wasi_path_link(WRITABLE, 0, "outside", WRITABLE, "twin"));
  cannot_follow("twin");

  /* Each directory descriptor is a root of its own. */
  WORKS(open_at(WRITABLE, "folder/../folder", OPEN(DIRECTORY), FOLDER_RIGHTS));
  FAILS(open_at(opened, "../file", 0, RIGHT(FD_READ)), NOTCAPABLE);
}
