#include <SameSum.hpp>

#include "Case.hpp"
#include "common/Boxes.hpp"
#include "common/Runtime.hpp"

namespace Bench {

using Exec = Kokkos::DefaultExecutionSpace;

namespace {

struct CheckedInput {
  explicit CheckedInput(const std::array<int, 3>& given) : CheckedInput(given[0], given[1], given[2]) {}
  CheckedInput(int cells, int box, int components)
      : boxes(Examples::chop(Examples::cube<3>(cells), box)),
        layout(MPI_COMM_WORLD, Examples::cube<3>(cells), {true, true, true}, boxes,
               Examples::owners_in_order(boxes.size(), Examples::world_size())),
        padded("padded", layout.local_boxes().size(), components, box + 4, box + 4, box + 4),
        flat("flat", std::int64_t{cells} * cells * cells / Examples::world_size(), components),
        field(layout, padded, 2, {}, "bckji") {}

  std::vector<SameSum::Box<3>> boxes;
  SameSum::Layout<3> layout;
  Kokkos::View<double*****, Kokkos::LayoutRight> padded;
  Kokkos::View<double**> flat;
  SameSum::Field<double, 3> field;
};

}  // namespace

void add_fingerprint_case(Case& given) {
  const LazyInput<CheckedInput, std::array<int, 3>> lazy({given.small_number("cells", 256, 1, 2048),
                                                          given.small_number("box", 64, 1, 2048),
                                                          given.small_number("comps", 1, 1, 1024)});
  const auto add = [&](const char* variant, void (*call)(const CheckedInput&)) {
    add_variant(given, variant, [=] { return Prepared{[call, &input = lazy.get()] { call(input); }}; });
  };
  add("view", [](const CheckedInput& in) { (void)SameSum::fingerprint(Exec(), MPI_COMM_WORLD, in.flat); });
  add("particles",
      [](const CheckedInput& in) { (void)SameSum::fingerprint(Exec(), MPI_COMM_WORLD, SameSum::Attributes(in.flat)); });
  add("field", [](const CheckedInput& in) { (void)SameSum::fingerprint(Exec(), in.field); });
  add("view_sum", [](const CheckedInput& in) { (void)SameSum::sum(Exec(), MPI_COMM_WORLD, in.flat); });
  add("field_sum", [](const CheckedInput& in) { (void)SameSum::sum(Exec(), in.field); });
  add_variant(given, "record", [=] {
    setenv("SAMESUM_LOG", "/dev/null", 1);
    const auto recorder = std::make_shared<SameSum::Recorder>(MPI_COMM_WORLD);
    return Prepared{[recorder, &input = lazy.get()] { recorder->record(Exec(), "field", 0, input.field); }};
  });
}

}  // namespace Bench
