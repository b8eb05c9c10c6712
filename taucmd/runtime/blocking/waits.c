/* Sleeps, locks, joins, and waits for descriptors and other processes. */
#include <pthread.h>
#include <semaphore.h>

#include "blocking/blocking.h"

#define WAITS(name, is_ready) TAU_BLOCKING(name, tau_watch_waiting, is_ready)
#define MOVES(name, is_ready) TAU_BLOCKING(name, tau_watch_moving, is_ready)

/* These look at a lock without taking it. A stale answer only leaves one wait without its path. */
#define PEEKS __attribute__((no_sanitize("thread"))) static bool

PEEKS is_free_or_own(tau_word address) {
  const pthread_mutex_t *mutex = (const pthread_mutex_t *)address;
  return !mutex->__data.__lock ||
         (tau_header && tau_self && mutex->__data.__owner == tau_self->record->tid);
}

PEEKS is_posted(tau_word semaphore) { return *(const unsigned *)semaphore > 0; }

#if __GLIBC_PREREQ(2, 25)
PEEKS has_no_writer(tau_word lock) {
  return !((const pthread_rwlock_t *)lock)->__data.__cur_writer;
}
#else
PEEKS has_no_writer(tau_word lock) { return !((const pthread_rwlock_t *)lock)->__data.__writer; }
#endif

/* clang-format off */
WAITS(sleep, false)
WAITS(usleep, false)
WAITS(nanosleep, false)
WAITS(clock_nanosleep, false)
WAITS(pause, false)
WAITS(sigsuspend, false)

WAITS(pthread_join, false)
WAITS(pthread_timedjoin_np, false)
WAITS(pthread_barrier_wait, false)
WAITS(pthread_cond_wait, false)
WAITS(pthread_cond_timedwait, false)
MOVES(pthread_rwlock_rdlock, has_no_writer(a))
MOVES(pthread_rwlock_wrlock, false)
WAITS(sem_wait, is_posted(a))
WAITS(sem_timedwait, is_posted(a))
#if __GLIBC_PREREQ(2, 28)
WAITS(thrd_sleep, false)
WAITS(thrd_join, false)
WAITS(mtx_lock, is_free_or_own(a))
WAITS(cnd_wait, false)
#endif
#if __GLIBC_PREREQ(2, 30)
WAITS(pthread_cond_clockwait, false)
WAITS(pthread_mutex_clocklock, is_free_or_own(a))
WAITS(sem_clockwait, is_posted(a))
#endif

WAITS(wait, false)
WAITS(waitpid, false)
WAITS(waitid, false)
WAITS(wait4, false)
WAITS(system, false)
WAITS(pclose, false)

MOVES(poll, (int)c == 0)
MOVES(ppoll, false)
MOVES(select, false)
MOVES(pselect, false)
MOVES(epoll_wait, (int)d == 0)
MOVES(epoll_pwait, (int)d == 0)
WAITS(accept, false)
WAITS(accept4, false)
WAITS(connect, false)
MOVES(recv, false)
MOVES(recvfrom, false)
MOVES(recvmsg, false)
MOVES(send, false)
MOVES(sendto, false)
MOVES(sendmsg, false)
MOVES(flock, false)
MOVES(lockf, false)
MOVES(msync, false)
/* clang-format on */

#ifdef TAU_STATIC
WAITS(pthread_mutex_lock, is_free_or_own(a))
#else
static void *_Atomic real_lock;

__attribute__((constructor(101))) static void bind_lock(void) {
  tau_newest_symbol(&real_lock, "pthread_mutex_lock");
}

/* An allocator can take a lock before our start-up, and dlsym may call that allocator. So until
 * then, a lock is taken with a deadline that never comes. */
TAU_EXPORT tau_untyped wrap_lock __asm__("pthread_mutex_lock");
tau_word wrap_lock(TAU_WORDS) {
  tau_untyped *real = (tau_untyped *)real_lock;
  static const struct timespec never = {.tv_sec = (time_t)1 << 40};
  if (!real) return (tau_word)pthread_mutex_timedlock((pthread_mutex_t *)a, &never);
  if (is_free_or_own(a) || !tau_watches_blocking()) return real(a, b, c, d, e, f);
  return tau_watch_waiting(real, (const tau_word[]){a, b, c, d, e, f}, __builtin_frame_address(0));
}
#endif
