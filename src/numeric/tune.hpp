#pragma once
#include <cstdlib>
#define TUNE(name, value) (std::getenv(#name) ? std::atof(std::getenv(#name)) : (value))
#define STUNE(name, value)                     \
  ([] {                                        \
    static const double v = TUNE(name, value); \
    return v;                                  \
  }())
