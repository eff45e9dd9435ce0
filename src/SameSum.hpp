#pragma once

#include "SameSum/Version.hpp"
#include "SameSum/mesh/SumBoundary.hpp"
#include "SameSum/particles/Deposit.hpp"
#include "SameSum/reduce/ScatterAdd.hpp"
