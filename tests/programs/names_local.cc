// Functions for which gcc records no linkage name. HOW makes them all inlined, or none.
#include <array>
#include <map>
#include <string>
#include <vector>

volatile int sink;
typedef struct { int x; } Plain;
enum Color { RED, GREEN };
using Real = double;

namespace {
struct Point {
  int v;
  HOW Point(int a) : v(a) { sink = 1; }
  HOW ~Point() { sink = 2; }
  HOW int get() const { return sink = 3; }
  HOW bool operator<(const Point &) const { return sink = 4; }
  HOW operator int() const { return sink = 5; }
  HOW static int make(short, unsigned char) { return sink = 6; }
  HOW int take() && { return sink = 7; }
};
template <class T, int N, bool B> HOW inline T scaled(T, const T *) { return sink = 8; }
template <class... A> HOW inline int many(A...) { return sink = 9; }
template <Color C, unsigned long U> HOW inline void valued() { sink = 10; }
} // namespace

namespace deep {
HOW static inline int plain(const Real *const *, volatile int &, int (*)(long), Real (&)[3],
                            Real (*)[2][4], Plain *, Color) {
  return sink = 11;
}
HOW static inline int library(const std::string *, std::vector<unsigned long> *,
                              std::map<int, const char *> *, std::array<long, 3> *,
                              int Point::*, int (Point::*)() const) {
  return sink = 12;
}
} // namespace deep

int run(int c) {
  auto first = [&](int x) HOW { return sink = x + c; };
  auto second = [](long y) HOW { return sink = y; };
  return first(1) + second(2);
}

int main(int c, char **) {
  Point p(c);
  double d[3];
  std::array<long, 3> three;
  valued<GREEN, 4>();
  return run(c) + p.get() + (p < p) + int(p) + Point::make(1, 2) + Point(1).take() +
         scaled<long, 3, true>(1, 0) + many(1, 2.0) + deep::plain(0, sink, 0, d, 0, 0, RED) +
         deep::library(0, 0, 0, &three, 0, 0);
}
