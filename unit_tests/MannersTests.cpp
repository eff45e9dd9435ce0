// Through Kokkos Tools: a warm call allocates nothing, makes no global fence, and labels every kernel.
#include "support/Checks.hpp"
#include "support/HostBoxes.hpp"
#include "support/TestMesh.hpp"

namespace Tests {
namespace {

struct Events {
  std::vector<std::string> allocations;
  std::vector<std::string> kernels;
  std::vector<std::string> global_fences;
};
Events events_seen;

Events events_of(const std::function<void()>& call) {
  namespace Tools = Kokkos::Tools::Experimental;
  events_seen = {};
  Tools::set_allocate_data_callback(
      [](Kokkos_Profiling_SpaceHandle, const char* name, const void*, std::uint64_t bytes) {
        if (bytes > 0)
          events_seen.allocations.emplace_back(name);  // Kokkos asks for no bytes at each team launch on CUDA
      });
  Tools::set_begin_parallel_for_callback(
      [](const char* name, std::uint32_t, std::uint64_t*) { events_seen.kernels.emplace_back(name); });
  Tools::set_begin_fence_callback([](const char* name, std::uint32_t id, std::uint64_t*) {
    const auto all_instances =
        Tools::int_for_synchronization_reason(Tools::SpecialSynchronizationCases::GlobalDeviceSynchronization);
    // Kokkos fences globally around each kernel while a tool listens.
    if (Tools::identifier_from_devid(id).instance_id == all_instances &&
        !std::string(name).starts_with("Kokkos::Tools"))
      events_seen.global_fences.emplace_back(name);
  });
  call();
  Tools::set_allocate_data_callback(nullptr);
  Tools::set_begin_parallel_for_callback(nullptr);
  Tools::set_begin_fence_callback(nullptr);
  return events_seen;
}

void expect_good_manners(const std::function<void()>& call) {
  call();
  const Events events = events_of(call);
  EXPECT_EQ(events.allocations, std::vector<std::string>{});
  EXPECT_EQ(events.global_fences, std::vector<std::string>{});
  EXPECT_FALSE(events.kernels.empty());
  for (const std::string& label : events.kernels)
    EXPECT_TRUE(label.starts_with("SameSum::") || label.starts_with("Kokkos::")) << label;
}

TEST(Manners, TheToolSeesAllocationsAndGlobalFences) {
  const Events events = events_of([] {
    const Kokkos::View<int*> view("planted", 1);
    Kokkos::fence("planted");
  });
  EXPECT_EQ(events.allocations, std::vector<std::string>{"planted"});
  EXPECT_NE(std::find(events.global_fences.begin(), events.global_fences.end(), "planted"), events.global_fences.end());
}

TEST(Manners, OfWarmCalls) {
  TestMesh mesh = TestMesh::cube(16, 4);
  mesh.dimensions = 1;
  mesh.domain.hi[0] = 63;
  mesh.boxes.clear();
  for (int lo = 0; lo < 64; lo += 4) mesh.boxes.push_back({{lo, 0, 0}, {lo + 3, 0, 0}});
  mesh.owners.resize(mesh.boxes.size());
  mesh.ghosts = {2, 0, 0};
  const auto layout = mesh.layout<1>();
  const DeviceBoxes<double, 1> boxes(layout, mesh.filled<double>([] { return 1; }), 2, {});
  const auto field = boxes.field({});

  SameSum::BoundaryPlan boundary(Exec(), layout, {.src = 2, .dst = 1});
  expect_good_manners([&] { SameSum::sum_boundary(Exec(), boundary, field); });

  expect_good_manners([&] { SameSum::fill_boundary(Exec(), boundary, field); });

  Random random(1);
  TestMesh finer = mesh.refined(random, {2, 1, 1});
  finer.make_holes(random, 9);
  finer.centering = {SameSum::Centering::cell(), SameSum::Centering::face(0)};
  const DeviceBoxes<double, 1> fine_boxes(finer, finer.filled<double>([] { return 1; }));
  const auto fine = fine_boxes.field(finer.centering);
  SameSum::TransferPlan transfer(Exec(), layout, fine_boxes.layout(), {.src = 2});
  expect_good_manners([&] { SameSum::sum_fine_to_coarse(Exec(), transfer, field, fine.components(0, 1)); });
  SameSum::FluxRegister<double, 1> fluxes(Exec(), layout, fine_boxes.layout());
  expect_good_manners([&] {
    SameSum::add_fine_flux(Exec(), fluxes, fine.components(1, 1), 0.5);
    SameSum::reflux(Exec(), fluxes, field);
    SameSum::average_down(Exec(), transfer, field, fine.components(0, 1));
  });

  std::vector<double> centres;
  for (const int box : layout.local_boxes()) centres.insert(centres.end(), 100, layout.box(box).lo[0] + 0.3);
  const auto positions = to_device(centres);
  SameSum::DepositPlan deposition(Exec(), layout, {{0}, {1}}, SameSum::BSpline<1>{});
  expect_good_manners([&] { SameSum::deposit(Exec(), deposition, SameSum::Particles(positions), field); });

  const Kokkos::View<double*> values("values", 10000);
  expect_good_manners([&] { EXPECT_GT(SameSum::sum(Exec(), field), 0); });
  expect_good_manners([&] { EXPECT_EQ(SameSum::dot(Exec(), MPI_COMM_WORLD, values, values), 0); });
  expect_good_manners([&] { SameSum::inclusive_scan(Exec(), values, values); });
}

}  // namespace
}  // namespace Tests
