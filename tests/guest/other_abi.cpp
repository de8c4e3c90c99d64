// Links with the library, unless it is compiled with a macro that changes libstdc++'s containers.

#include <kinglet/history.hpp>

int main() { return static_cast<int>(kinglet::History{}.epochs.size()); }
