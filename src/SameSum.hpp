#pragma once

#include "SameSum/Version.hpp"
#include "SameSum/mesh/FieldSum.hpp"
#include "SameSum/mesh/SumBoundary.hpp"
#include "SameSum/particles/Deposit.hpp"
#include "SameSum/reduce/Allreduce.hpp"
#include "SameSum/reduce/ReduceByKey.hpp"
#include "SameSum/reduce/Scan.hpp"
#include "SameSum/reduce/ScatterAdd.hpp"
#include "SameSum/reduce/Sum.hpp"
