#include "show.h"
#include <dirent.h>

enum { MANY = 1500 };

static void list(const char *path) {
  struct dirent **entries;
  int count = scandir(path, &entries, NULL, alphasort);
  show(path, count);
  for (int i = 0; i < count; i++) {
    int type = entries[i]->d_type;
    printf("  %s%s\n", entries[i]->d_name, type == DT_DIR ? "/" : type == DT_LNK ? "@" : "");
  }
}

static void making_and_removing(void) {
  SHOW(mkdir("a", 0777));
  SHOW(mkdir("a", 0777));
  SHOW(mkdir("a/b//", 0777));
  SHOW(mkdir("a/b/..", 0777));
  SHOW(mkdir("absent/c", 0777));
  create("a/file", "text");
  SHOW(symlink("file", "a/link"));
  list("a");
  list("a/b/../b/.");
  list("a/file");
  SHOW(rmdir("a"));
  SHOW(rmdir("a/file"));
  SHOW(rmdir("a/b/."));
  SHOW(unlink("a/b"));
  SHOW(unlink("a/file/"));
  SHOW(rmdir("a/b/"));
  SHOW_STAT(stat, "a/b");
}

static void renaming(void) {
  SHOW(mkdir("empty", 0777));
  create("other", "replaced");
  SHOW(rename("a/file", "other"));
  show_file("other");
  SHOW(rename("absent", "other"));
  SHOW(rename("other", "empty"));
  SHOW(rename("empty", "other"));
  SHOW(rename("empty", "a"));
  SHOW(rename("a", "a/inside"));
  SHOW(rename("other", "name/"));
  SHOW(rename("a/", "empty/"));
  list("empty");
}

static void relative_to_a_descriptor(void) {
  char byte;
  int directory = open("empty", O_RDONLY | O_DIRECTORY), file = open("other", O_RDONLY);
  SHOW_OPEN(openat(directory, "made", O_WRONLY | O_CREAT, 0666));
  SHOW(mkdirat(directory, "below", 0777));
  SHOW(renameat(directory, "made", directory, "below/moved"));
  SHOW(unlinkat(directory, "below/moved", 0));
  SHOW(unlinkat(directory, "below", AT_REMOVEDIR));
  SHOW_OPEN(openat(directory, "", O_RDONLY));
  SHOW_OPEN(openat(file, "x", O_RDONLY));
  SHOW_OPEN(openat(99, "x", O_RDONLY));
  SHOW(read(directory, &byte, 1));
  SHOW(fsync(directory));
}

/* More entries than any buffer holds, so that listing goes on from cookies. */
static void long_listing(void) {
  char name[300], marked[256] = "";
  SHOW(mkdir("many", 0777));
  for (int i = 0; i < MANY; i++) {
    snprintf(name, sizeof name, "many/%0*d", 1 + i % 250, i);
    create(name, "");
  }
  DIR *directory = opendir("many");
  long mark = 0, sum = 0, count = 0, same_inode = 0;
  for (struct dirent *entry; (entry = readdir(directory)); count++) {
    struct stat s;
    sum += atoi(entry->d_name);
    if (entry->d_name[0] != '.' && !fstatat(dirfd(directory), entry->d_name, &s, 0))
      same_inode += s.st_ino == entry->d_ino;
    if (count == MANY / 2) mark = telldir(directory);
    if (count == MANY / 2 + 1) strcpy(marked, entry->d_name);
  }
  printf("%ld entries, sum %ld, %ld inodes agree\n", count, sum, same_inode);
  seekdir(directory, mark);
  SHOW(strcmp(readdir(directory)->d_name, marked) == 0);

  rewinddir(directory);
  count = 0;
  for (struct dirent *entry; (entry = readdir(directory));)
    count += !unlinkat(dirfd(directory), entry->d_name, 0);
  printf("%ld deleted while listing\n", count);
  SHOW(rmdir("many"));
}

int main(void) {
  making_and_removing();
  renaming();
  relative_to_a_descriptor();
  long_listing();
}
