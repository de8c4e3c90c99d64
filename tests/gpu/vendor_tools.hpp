#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

// For a tool that a machine may lack. With KINGLET_NO_SKIPS set, that is a failure.
#define KINGLET_SKIP_WITHOUT(what)                                                   \
  do {                                                                               \
    if (std::getenv("KINGLET_NO_SKIPS") != nullptr) FAIL() << "Missing: " << (what); \
    GTEST_SKIP() << "Missing: " << (what);                                           \
  } while (false)
