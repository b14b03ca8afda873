// The whole library.
#pragma once

#include "atomic.h"
#include "bitset.h"
#include "channel.h"
#include "communicator.h"
#include "deque.h"
#include "exchange.h"
#include "grid_barrier.h"
#include "mutex.h"
#include "unordered_map.h"
#include "unordered_set.h"
#include "vector.h"
