// Step 3 of run.sh: a program that needs the generated header, and links nothing of Kinglet's.

#include <array>
#include <cmath>
#include <cstdio>

#include "circle.hpp"

int main() {
  bool is_close = true;
  for (const float angle : {-2.5F, -1.0F, 0.3F, 2.0F}) {
    std::array<float, circle::Net::output_size> point{};
    circle::predict({angle}, point);
    std::printf("angle %4.1f: (%6.3f, %6.3f), truly (%6.3f, %6.3f)\n", angle, point[0], point[1],
                std::cos(angle), std::sin(angle));
    is_close &= std::hypot(point[0] - std::cos(angle), point[1] - std::sin(angle)) < 0.05F;
  }
  return is_close ? 0 : 1;
}
