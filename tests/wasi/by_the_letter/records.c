/* Structures, cookies, events and flags, as libc does not show them. */

#include "expect.h"

__attribute__((import_module("wasi_snapshot_preview1"), import_name("proc_raise"))) int raise_signal(int);

/* Whether the bytes between the end of one field and an offset are all zero. */
#define PADDING_IS_ZERO(value, after, end)                                               \
  for (size_t at = offsetof(__typeof__(value), after) + sizeof((value).after); at < (end); at++) \
  EQUAL(((const uint8_t *)&(value))[at], 0)
#define DIRTY(value) (memset(&(value), 0xa5, sizeof(value)), &(value))

static void structures(void) {
  __wasi_fdstat_t fdstat;
  WORKS(__wasi_fd_fdstat_get(WRITABLE, DIRTY(fdstat)));
  EQUAL(fdstat.fs_filetype, __WASI_FILETYPE_DIRECTORY);
  PADDING_IS_ZERO(fdstat, fs_filetype, 2);
  PADDING_IS_ZERO(fdstat, fs_flags, 8);

  __wasi_filestat_t filestat;
  WORKS(__wasi_path_filestat_get(WRITABLE, 0, "parent", DIRTY(filestat)));
  EQUAL(filestat.filetype, __WASI_FILETYPE_SYMBOLIC_LINK);
  PADDING_IS_ZERO(filestat, filetype, 24);

  __wasi_prestat_t prestat;
  char name[16] = "...............";
  WORKS(__wasi_fd_prestat_get(WRITABLE, DIRTY(prestat)));
  PADDING_IS_ZERO(prestat, tag, 4);
  EQUAL(prestat.u.dir.pr_name_len, 9);
  FAILS(__wasi_fd_prestat_dir_name(WRITABLE, (uint8_t *)name, 8), NAMETOOLONG);
  WORKS(__wasi_fd_prestat_dir_name(WRITABLE, (uint8_t *)name, 15));
  EQUAL(strcmp(name, "/writable......"), 0);
  FAILS(__wasi_fd_prestat_get(1, &prestat), BADF);
}

static void cookies(void) {
  uint8_t whole[512], part[512];
  WORKS(__wasi_fd_readdir(READ_ONLY, whole, sizeof whole, 0, &count));
  size_t size = count;
  EQUAL(size, 4 * sizeof(__wasi_dirent_t) + strlen("." ".." "file" "folder"));

  for (size_t room = 0; room <= size; room++) {
    WORKS(__wasi_fd_readdir(READ_ONLY, part, room, 0, &count));
    EQUAL(count, room);
    EQUAL(memcmp(part, whole, room), 0);
  }
  /* A cookie also means the same to a descriptor that has not seen it. */
  for (size_t at = 0; at < size;) {
    __wasi_dirent_t entry;
    memcpy(&entry, whole + at, sizeof entry);
    PADDING_IS_ZERO(entry, d_type, sizeof entry);
    at += sizeof entry + entry.d_namlen;
    WORKS(open_at(READ_ONLY, ".", OPEN(DIRECTORY), RIGHT(FD_READDIR)));
    WORKS(__wasi_fd_readdir(opened, part, sizeof part, entry.d_next, &count));
    EQUAL(count, size - at);
    EQUAL(memcmp(part, whole + at, count), 0);
  }
  WORKS(__wasi_fd_readdir(READ_ONLY, part, sizeof part, UINT64_MAX, &count));
  EQUAL(count, 0);
}

static void events(void) {
  WORKS(open_at(WRITABLE, "polled", OPEN(CREAT), ALL_RIGHTS));
  WORKS(__wasi_fd_filestat_set_size(opened, 5ull << 30));
  __wasi_subscription_t in[] = {
      {10, {__WASI_EVENTTYPE_CLOCK, {.clock = {__WASI_CLOCKID_MONOTONIC, UINT64_MAX, 0, 0}}}},
      {11, {__WASI_EVENTTYPE_FD_READ, {.fd_read = {opened}}}},
      {12, {__WASI_EVENTTYPE_FD_WRITE, {.fd_write = {99}}}},
      {13, {__WASI_EVENTTYPE_CLOCK, {.clock = {77, 0, 0, 0}}}},
      {14, {__WASI_EVENTTYPE_CLOCK, {.clock = {__WASI_CLOCKID_REALTIME, 1, 0, 1}}}},
  };
  __wasi_event_t out[5];
  WORKS(__wasi_poll_oneoff(in, *DIRTY(out), 5, &count));
  EQUAL(count, 4);
  int errors[] = {0, __WASI_ERRNO_BADF, __WASI_ERRNO_INVAL, 0};
  for (int i = 0; i < 4; i++) {
    EQUAL(out[i].userdata, in[i + 1].userdata);
    EQUAL(out[i].type, in[i + 1].u.tag);
    EQUAL(out[i].error, errors[i]);
    PADDING_IS_ZERO(out[i], type, 16);
    PADDING_IS_ZERO(out[i], fd_readwrite.flags, 32);
  }
  EQUAL(out[0].fd_readwrite.nbytes, 5ll << 30);
  FAILS(__wasi_poll_oneoff(in, out, 0, &count), INVAL);
  in[0].u.tag = 3;
  FAILS(__wasi_poll_oneoff(in, out, 1, &count), INVAL);
}

static void numbers_and_flags(void) {
  __wasi_filesize_t position;
  __wasi_timestamp_t time;
  WORKS(open_at(WRITABLE, "first", OPEN(CREAT), ALL_RIGHTS));
  __wasi_fd_t first = opened;
  WORKS(write_text(first, "abc"));
  WORKS(open_at(WRITABLE, "second", OPEN(CREAT), ALL_RIGHTS));
  FAILS(__wasi_fd_renumber(first, 99), BADF);
  WORKS(__wasi_fd_renumber(first, first));
  WORKS(__wasi_fd_renumber(first, opened));
  FAILS(__wasi_fd_close(first), BADF);
  WORKS(__wasi_fd_tell(opened, &position));
  EQUAL(position, 3);

  FAILS(__wasi_fd_seek(opened, 0, 3, &position), INVAL);
  FAILS(__wasi_fd_advise(opened, 0, 0, 6), INVAL);
  FAILS(__wasi_fd_fdstat_set_flags(opened, 32), INVAL);
  FAILS(__wasi_fd_fdstat_set_flags(opened, __WASI_FDFLAGS_SYNC), NOTSUP);
  FAILS(__wasi_fd_filestat_set_times(opened, 0, 0, __WASI_FSTFLAGS_ATIM | __WASI_FSTFLAGS_ATIM_NOW), INVAL);
  FAILS(open_at(WRITABLE, "first", 16, 0), INVAL);
  FAILS(__wasi_clock_time_get(4, 0, &time), INVAL);
  WORKS(__wasi_clock_time_get(__WASI_CLOCKID_THREAD_CPUTIME_ID, 0, &time));
  WORKS(raise_signal(27));
  FAILS(raise_signal(31), INVAL);
}

int main(void) {
  structures();
  cookies();
  events();
  numbers_and_flags();
}
