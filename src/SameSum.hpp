#pragma once

#include "SameSum/Version.hpp"
#include "SameSum/mesh/Boundary.hpp"
#include "SameSum/mesh/FieldSum.hpp"
#include "SameSum/mesh/FluxRegister.hpp"
#include "SameSum/mesh/Transfer.hpp"
#include "SameSum/particles/Deposit.hpp"
#include "SameSum/particles/LevelDeposit.hpp"
#include "SameSum/reduce/Allreduce.hpp"
#include "SameSum/reduce/ReduceByKey.hpp"
#include "SameSum/reduce/Scan.hpp"
#include "SameSum/reduce/ScatterAdd.hpp"
#include "SameSum/reduce/Sum.hpp"
