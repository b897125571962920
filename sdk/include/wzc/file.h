/* A FILE * of the guest's whose bytes come from the host or go to it, for the C bindings. Only
 * generated code may use the functions that start with wzc_typed_. */

#ifndef WZC_FILE_H
#define WZC_FILE_H

#include <wzc/typed.h>

/* Each function returns what its system call would, and is NULL if the guest may not do that. The
 * struct must stay where it is from wzc_NAME_file_open to wzc_NAME_file_close, or a reset, even if
 * the library has closed the file. */
typedef struct wzc_file {
  int64_t (*read)(void *data, void *bytes, size_t size);
  int64_t (*write)(void *data, const void *bytes, size_t size);
  int64_t (*seek)(void *data, int64_t offset, int whence);
  void *data;
  wzc_callback wzc_added;
  int32_t wzc_stream;
} wzc_file;

enum { WZC_FILE_READ = 1, WZC_FILE_WRITE = 2 };

/* What the guest asks of its callback. A request to seek is the last plus its `whence`. */
enum { WZC_TYPED_READ, WZC_TYPED_WRITE, WZC_TYPED_CLOSE, WZC_TYPED_SEEK };

enum { WZC_TYPED_SYS_READ = 0, WZC_TYPED_SYS_WRITE = 1, WZC_TYPED_SYS_LSEEK = 8, WZC_TYPED_EINTR = 4 };

/* <unistd.h> would take many short names from the host, which may have a static `read` of its own. */
static inline int64_t wzc_typed_system_call(int64_t number, void *fd, int64_t second, int64_t third) {
  int64_t result;
  do {
    __asm__ __volatile__("syscall"
                         : "=a"(result)
                         : "a"(number), "D"(fd), "S"(second), "d"(third)
                         : "rcx", "r11", "memory");
  } while (result == -WZC_TYPED_EINTR);
  return result < 0 ? -1 : result;
}

static inline int64_t wzc_typed_read_fd(void *fd, void *bytes, size_t size) {
  return wzc_typed_system_call(WZC_TYPED_SYS_READ, fd, (intptr_t)bytes, (int64_t)size);
}

static inline int64_t wzc_typed_write_fd(void *fd, const void *bytes, size_t size) {
  return wzc_typed_system_call(WZC_TYPED_SYS_WRITE, fd, (intptr_t)bytes, (int64_t)size);
}

static inline int64_t wzc_typed_seek_fd(void *fd, int64_t offset, int whence) {
  return wzc_typed_system_call(WZC_TYPED_SYS_LSEEK, fd, offset, whence);
}

/* Over a descriptor, which stays the host's. `access` is WZC_FILE_READ, WZC_FILE_WRITE or both. */
static inline wzc_file wzc_file_over(int fd, int access) {
  wzc_file file = {access & WZC_FILE_READ ? wzc_typed_read_fd : WZC_NULL,
                   access & WZC_FILE_WRITE ? wzc_typed_write_fd : WZC_NULL,
                   wzc_typed_seek_fd,
                   (void *)(intptr_t)fd,
                   {0, 0},
                   0};
  return file;
}

static inline int64_t wzc_typed_file_serve(wzc_instance *instance, int32_t request, int32_t buffer,
                                           int64_t number) {
  wzc_file *file = (wzc_file *)wzc_callback_data(instance);
  void *bytes;
  if (!file->wzc_stream) return -1;
  if (request == WZC_TYPED_CLOSE) return file->wzc_stream = 0;
  if (request >= WZC_TYPED_SEEK && request < WZC_TYPED_SEEK + 3) {
    return file->seek ? file->seek(file->data, number, request - WZC_TYPED_SEEK) : -1;
  }
  if (number == 0) return 0;
  bytes = wzc_typed_range(instance, (uint32_t)buffer, 0, (size_t)number, 1);
  if (!bytes) return wzc_raise(instance), -1;
  if (request == WZC_TYPED_READ && file->read) return file->read(file->data, bytes, (size_t)number);
  if (request != WZC_TYPED_WRITE || !file->write) return -1;
  return file->write(file->data, bytes, (size_t)number);
}

static inline int32_t wzc_typed_file_mode(const wzc_file *file) {
  return (file->read ? WZC_FILE_READ : 0) | (file->write ? WZC_FILE_WRITE : 0);
}

WZC_ACCESSOR wzc_typed_file_start(wzc_instance *instance, wzc_file *file) {
  file->wzc_stream = 0;
  file->wzc_added.pointer = file->wzc_added.serial = 0;
  return wzc_callback_add(instance, "(i32, i32, i64) -> i64", WZC_FUNCTION(wzc_typed_file_serve),
                          file, &file->wzc_added);
}

static inline void wzc_typed_file_end(wzc_instance *instance, wzc_file *file) {
  wzc_callback_remove(instance, file->wzc_added);
  file->wzc_stream = 0;
}

WZC_ACCESSOR wzc_typed_file_opened(wzc_instance *instance, wzc_file *file, wzc_status status) {
  if (status == WZC_OK && !file->wzc_stream) status = WZC_ERROR_OUT_OF_MEMORY;
  if (status != WZC_OK) wzc_typed_file_end(instance, file);
  return status;
}

#endif
