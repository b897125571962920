#include "show.h"

static void show_target(const char *path, size_t room) {
  char target[32] = {0};
  SHOW(readlink(path, target, room));
  printf("%s -> %s\n", path, target);
}

static void symbolic(void) {
  SHOW(symlink("folder/file", "link"));
  SHOW(symlink("anything", "link"));
  SHOW(symlink("../link", "folder/up"));
  SHOW(symlink("folder", "to_folder"));
  SHOW(symlink("absent", "dangling"));
  SHOW(symlink("loop", "loop"));
  SHOW(symlink("anything", "slash/"));
  show_target("link", 31);
  show_target("link", 4);
  show_target("folder/file", 31);
  show_target("absent", 31);
  show_target("to_folder/", 31);
  show_file("to_folder/up");
  SHOW_STAT(stat, "link");
  SHOW_STAT(lstat, "link");
  SHOW_STAT(lstat, "to_folder/");
  SHOW_STAT(stat, "dangling");
  SHOW_OPEN(open("link", O_RDONLY | O_NOFOLLOW));
  SHOW_OPEN(open("loop", O_RDONLY));
  SHOW_OPEN(open("dangling", O_WRONLY | O_CREAT | O_EXCL, 0666));
  SHOW_OPEN(open("dangling", O_WRONLY | O_CREAT, 0666));
  SHOW_STAT(stat, "absent");
  SHOW(rmdir("to_folder"));
  SHOW(unlink("to_folder"));
  SHOW_STAT(stat, "folder");
}

static void hard(void) {
  SHOW(link("folder/file", "second"));
  SHOW(link("folder/file", "second"));
  SHOW(link("folder", "third"));
  SHOW(link("folder/", "third"));
  SHOW(link("second/", "third"));
  SHOW(link("nothing", "third"));
  SHOW(linkat(AT_FDCWD, "link", AT_FDCWD, "same_link", 0));
  SHOW(linkat(AT_FDCWD, "link", AT_FDCWD, "followed", AT_SYMLINK_FOLLOW));
  SHOW_STAT(lstat, "same_link");
  SHOW_STAT(lstat, "followed");
}

static void times_of_a_link(void) {
  struct timespec early[] = {{1, 0}, {2, 0}}, late[] = {{3, 0}, {4, 0}};
  struct stat of_link, of_file;
  SHOW(utimensat(AT_FDCWD, "link", early, 0));
  SHOW(utimensat(AT_FDCWD, "link", late, AT_SYMLINK_NOFOLLOW));
  SHOW(lstat("link", &of_link) || stat("link", &of_file));
  SHOW(of_link.st_mtim.tv_sec);
  SHOW(of_file.st_mtim.tv_sec);
}

int main(void) {
  SHOW(mkdir("folder", 0777));
  create("folder/file", "content");
  symbolic();
  hard();
  times_of_a_link();
}
