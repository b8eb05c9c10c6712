// Every form of new and delete. Lines 30 to 37 each leak one block, of 64, 128, ... 512 bytes.
#include <cstdio>
#include <new>
#include <string>

static const std::align_val_t wide{64};
static void *volatile kept;
static volatile std::size_t too_much = std::size_t(1) << 62;
static int handled;

static void *keep(void *memory) { return kept = memory; }

__attribute__((noinline)) void free_each() {
  operator delete(keep(operator new(8)));
  operator delete(keep(operator new(8)), 8);
  operator delete(keep(operator new(8, std::nothrow)), std::nothrow);
  operator delete(keep(operator new(64, wide)), wide);
  operator delete(keep(operator new(64, wide)), 64, wide);
  operator delete(keep(operator new(64, wide, std::nothrow)), wide, std::nothrow);
  operator delete[](keep(operator new[](8)));
  operator delete[](keep(operator new[](8)), 8);
  operator delete[](keep(operator new[](8, std::nothrow)), std::nothrow);
  operator delete[](keep(operator new[](64, wide)), wide);
  operator delete[](keep(operator new[](64, wide)), 64, wide);
  operator delete[](keep(operator new[](64, wide, std::nothrow)), wide, std::nothrow);
  kept = nullptr;
}

__attribute__((noinline)) void leak_each() {
  keep(operator new(64));
  keep(operator new(128, std::nothrow));
  keep(operator new(192, wide));
  keep(operator new(256, wide, std::nothrow));
  keep(new char[320]);
  keep(new (std::nothrow) char[384]);
  keep(operator new[](448, wide));
  keep(operator new[](512, wide, std::nothrow));
}

static void handler() {
  operator delete(keep(operator new(8)));
  if (++handled % 2 == 0) throw std::bad_alloc();
}

__attribute__((noinline)) void run_out() {
  std::set_new_handler(handler);
  try {
    keep(operator new(too_much));
  } catch (const std::bad_alloc &) {
    std::printf("caught after %d\n", handled);
  }
  if (!keep(operator new[](too_much, std::nothrow))) std::printf("null after %d\n", handled);
  std::set_new_handler(nullptr);
}

extern "C" int run() {
  run_out();
  free_each();
  leak_each();
  std::string grown(100, 'a'); // The C++ library allocates, and this file frees.
  grown.append(1000, 'b');
  return grown.size() != 1100;
}

int main() { return run(); }
