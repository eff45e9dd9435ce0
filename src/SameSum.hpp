#pragma once

#include "SameSum/mesh/SumBoundary.hpp"
#include "SameSum/particles/Deposit.hpp"
