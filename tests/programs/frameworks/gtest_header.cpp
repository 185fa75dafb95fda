#include <heapsake-gtest.h>
