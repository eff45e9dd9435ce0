#include <benchmark/benchmark.h>

#include <iostream>

#include "Case.hpp"
#include "common/Runtime.hpp"

namespace {

constexpr const char* usage = R"(usage: samesum-bench [--case "OPERATION KEY=VALUE ..."]... [Google Benchmark's options]

With no --case it runs a standard table. The operations, with their defaults:
  override_sync cells=128 box=32 ghost=2 comps=1 nodal=1 order=left|right type=f64|f32 dims=3 sliver=0 (cells in x)
  fill_boundary the same with nodal=0, or boxes=FILE for cells and box
  sum_boundary  as fill_boundary, and dst=0 walls=0
  parallel_add  as sum_boundary, and from_box=48
  average_down, sum_fine_to_coarse, reflux
                the same, and ratio=2|4; the middle half of each side is refined
  deposit       cells=96 box=32 order=1 ppc=8 arrangement=tile|cell|random clustered=0 moved=0 (percent)
                spread=0 (bits) comps=1 nodal=0 lists=box|rank, or particles=N for ppc
  flat_deposit  dims=2 cells=1024 box=128 ppc=8 comps=1
  particle_to_mesh
                cells=96 box=32 ppc=8, in a build with AMReX
  esirkepov     cells=96 box=32 ppc=8 arrangement=tile|cell|random clustered=0
  scatter_add   n=16777216 bins=65536
  sum, dot, inclusive_scan
                n=16777216 spread=0 (bits either way) type=f64|f32
  reduce_by_key the same, and run=8
  plan_share    side=100 (boxes) ranks=10000
  allreduce     n=1024
  fingerprint   cells=256 box=64 comps=1
)";

std::vector<std::string> standard_table() {
  return {"sum_boundary cells=64 box=32 ghost=2 comps=1",
          "sum_boundary cells=128 box=16 ghost=2 comps=1",
          "sum_boundary cells=256 box=32 ghost=2 comps=1",
          "sum_boundary cells=256 box=64 ghost=2 comps=4",
          "sum_boundary cells=256 box=128 ghost=4 comps=3",
          "fill_boundary",
          "override_sync",
          "parallel_add",
          "sum_fine_to_coarse",
          "average_down",
          "reflux",
          "deposit cells=64 box=32 order=1 ppc=8 arrangement=tile clustered=0",
          "deposit cells=64 box=32 order=1 ppc=8 arrangement=cell clustered=1",
          "deposit cells=64 box=32 order=3 ppc=8 arrangement=tile clustered=0",
          "esirkepov cells=32 box=32 ppc=8",
          "scatter_add n=1048576 bins=65536",
          "sum n=16777216 spread=0",
          "inclusive_scan n=16777216",
          "reduce_by_key n=16777216 run=8"};
}

void add_case(const std::string& text) {
  std::map<std::string, void (*)(Bench::Case&)> operations{
      {"deposit", Bench::add_deposit_case},           {"esirkepov", Bench::add_esirkepov_case},
      {"flat_deposit", Bench::add_flat_deposit_case}, {"scatter_add", Bench::add_scatter_case},
      {"allreduce", Bench::add_allreduce_case},       {"fingerprint", Bench::add_fingerprint_case},
      {"plan_share", Bench::add_plan_share_case}};
  for (const char* name : {"sum_boundary", "fill_boundary", "override_sync", "parallel_add", "sum_fine_to_coarse",
                           "average_down", "reflux"})
    operations[name] = Bench::add_mesh_case;
  for (const char* name : {"sum", "dot", "inclusive_scan", "reduce_by_key"}) operations[name] = Bench::add_reduce_case;
#ifdef SAMESUM_WITH_AMREX
  operations["particle_to_mesh"] = Bench::add_particle_to_mesh_case;
#endif
  Bench::Case given(text);
  if (!operations.contains(given.operation()))
    throw std::runtime_error("'" + given.operation() + "' is no operation\n" + usage);
  operations.at(given.operation())(given);
  given.require_all_used();
}

class SilentReporter : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*unused*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*unused*/) override {}
};

int run(int argc, char** argv) {
  std::vector<std::string> cases;
  std::vector<char*> others;
  const bool reports = Examples::world_rank() == 0;
  for (int a = 0; a < argc; ++a) {
    const std::string argument = argv[a];
    if (argument == "--help" || argument == "-h") {
      if (reports) std::cout << usage;
      return 0;
    }
    if (argument == "--case" && a + 1 < argc) {
      cases.emplace_back(argv[++a]);
    } else if (argument.starts_with("--case=")) {
      cases.push_back(argument.substr(argument.find('=') + 1));
    } else if (reports || !argument.starts_with("--benchmark_out")) {
      others.push_back(argv[a]);
    }
  }
  auto count = static_cast<int>(others.size());
  benchmark::Initialize(&count, others.data());
  if (count > 1) throw std::runtime_error(std::string("'") + others[1] + "' is no option\n" + usage);
  for (const std::string& text : cases.empty() ? standard_table() : cases) add_case(text);

  const std::shared_ptr<void> inputs(nullptr, [](void* /*unused*/) { Bench::free_inputs(); });
  SilentReporter silent;
  benchmark::RunSpecifiedBenchmarks(reports ? nullptr : &silent);
  benchmark::Shutdown();
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return Examples::run_program(argc, argv, [&] { return run(argc, argv); });
}
