#include "SameSum/mesh/BoundaryEngine.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <deque>
#include <map>
#include <set>
#include <tuple>

#include "SameSum/exchange/Channel.hpp"
#include "SameSum/support/Digest.hpp"
#include "SameSum/support/PlanState.hpp"

namespace SameSum::Impl {
namespace {

constexpr const char* plan_call = "BoundaryPlan";
constexpr const char* sum_call = "sum_boundary";

void check_widths(const LayoutData& layout, const BoundarySettings& settings) {
  Index3 distance{};
  for (const auto& [name, margin] : {std::pair("src", settings.src), std::pair("dst", settings.dst)}) {
    for (int d = 0; d < 3; ++d) {
      const auto [least, most] = std::minmax(margin.low[d], margin.high[d]);
      if (least < 0 || most > 1 << 20)
        fail(plan_call, name, " is ", least < 0 ? least : most, " in direction ", d, "; use a width from 0 to 2^20");
      distance[d] += most;
    }
  }
  layout.require_few_images(plan_call, distance);
}

void require_apart(const FieldPart& field, std::span<const FieldPart> others) {
  for (const FieldPart& other : others)
    if (field.data == other.data && field.first < other.first + other.count && other.first < field.first + field.count)
      fail(sum_call, "a field is already in an exchange that has not finished; pass it once, and finish first");
}

Operand operand_of(const FieldData& field, int first, int count) {
  constexpr int max_lanes = 1024;
  const int scalars = field.type.scalars;
  if (field.is_interleaved && count * scalars <= max_lanes)
    return {field.patches.get(), field.type.scalar, first, 1, count * scalars, field.is_compact};
  return {field.patches.get(), field.type.scalar, first, count, scalars, field.is_compact};
}

}  // namespace

template <class Exec>
struct BoundaryEngine<Exec>::State {
  struct Exchange {
    Exchange(const Communicator& comm, bool is_staged) : channel(comm, is_staged) {}
    Channel<Exec> channel;
    std::vector<FieldPart> fields;  // empty when it is not in flight
  };

  State(std::shared_ptr<const LayoutData> boxes, const BoundarySettings& chosen)
      : layout(std::move(boxes)), settings(chosen), comm(layout->comm.get(), plan_call) {}

  const LoadedProgram<Exec>& program_for(const Exec& exec, unsigned nodal, const AxisOrder& order, Op op) {
    const std::tuple key(nodal, order, op);
    if (const auto known = programs.find(key); known != programs.end()) return known->second;
    Program program = compile(boundary_schedule(*layout, settings.src, settings.dst, nodal, order), op,
                              settings.strategy, runs_on_host<Exec>);
    return programs.try_emplace(key, exec, std::move(program)).first->second;
  }

  /// Each run of components with one centring is a job.
  void list_jobs(const Exec& exec, const FieldPart& part, Op op) {
    const FieldData& field = *part.data;
    for (int first = part.first, last = first; first < part.first + part.count; first = last) {
      while (last < part.first + part.count && field.nodal[last] == field.nodal[first]) ++last;
      jobs.push_back({&program_for(exec, field.nodal[first], field.order, op), operand_of(field, first, last - first)});
    }
  }

  std::shared_ptr<const LayoutData> layout;
  BoundarySettings settings;
  Communicator comm;
  std::map<std::tuple<unsigned, AxisOrder, Op>, LoadedProgram<Exec>> programs;
  std::set<std::uint64_t> known_shapes;
  std::deque<Exchange> exchanges;
  std::vector<typename Channel<Exec>::Job> jobs;
};

template <class Exec>
BoundaryEngine<Exec>::BoundaryEngine(const Exec& exec, std::shared_ptr<const LayoutData> layout,
                                     const BoundarySettings& settings)
    : state_(make_shared_until_finalize<State>(std::move(layout), settings)) {
  const Kokkos::Profiling::ScopedRegion region("SameSum::BoundaryPlan");
  Digest widths;
  for (const Margin& margin : {settings.src, settings.dst}) widths.add_all(margin.low).add_all(margin.high);
  state_->comm.require_same(plan_call, "the src and dst widths", widths.value());
  state_->comm.collectively(plan_call, [&] {
    check_widths(*state_->layout, settings);
    state_->program_for(exec, settings.nodal, {0, 1, 2}, ADD_DETERMINISTIC);
  });
}

template <class Exec>
typename BoundaryEngine<Exec>::State& BoundaryEngine<Exec>::state() const {
  return usable_plan(sum_call, state_.get());
}

template <class Exec>
int BoundaryEngine<Exec>::start(const Exec& exec, std::span<const FieldPart> fields, Op op) const {
  State& plan = state();
  const Kokkos::Profiling::ScopedRegion region("SameSum::sum_boundary");
  Digest shape;
  shape.add(op);
  for (std::size_t f = 0; f < fields.size(); ++f) {
    const FieldData& field = usable_field(sum_call, fields[f]);
    plan.layout->require_same(sum_call, *field.layout);
    field.require_ghosts(sum_call, plan.settings.src);
    field.require_ghosts(sum_call, plan.settings.dst);
    require_apart(fields[f], fields.first(f));
    for (const auto& exchange : plan.exchanges) require_apart(fields[f], exchange.fields);
    shape.add(field.type.scalar, field.type.scalars, field.is_interleaved, fields[f].count).add_all(field.order);
    shape.add_all(std::span(field.nodal).subspan(fields[f].first, fields[f].count));
  }

  std::size_t idle = 0;
  while (idle < plan.exchanges.size() && !plan.exchanges[idle].fields.empty()) ++idle;
  if (idle == plan.exchanges.size())
    plan.exchanges.emplace_back(plan.comm, needs_staging(plan.settings.transport, runs_on_host<Exec>));
  Channel<Exec>& channel = plan.exchanges[idle].channel;
  const auto prepare = [&] {
    plan.jobs.clear();
    for (const FieldPart& field : fields) plan.list_jobs(exec, field, op);
    channel.prepare(sum_call, exec, plan.jobs);
  };
  // Only a new shape of call builds tables or can pass a limit, so only then must the ranks agree that all is well.
  if (plan.known_shapes.contains(shape.value())) {
    prepare();
  } else {
    plan.comm.require_same(sum_call, "the op or the fields", shape.value());
    plan.comm.collectively(sum_call, prepare);
    plan.known_shapes.insert(shape.value());
  }
  channel.start(sum_call);
  plan.exchanges[idle].fields.assign(fields.begin(), fields.end());
  return static_cast<int>(idle);
}

template <class Exec>
void BoundaryEngine<Exec>::finish(int exchange) const {
  auto& running = state().exchanges[exchange];
  const Kokkos::Profiling::ScopedRegion region("SameSum::sum_boundary");
  const std::string fault = fault_of(sum_call, [&] { running.channel.finish(sum_call); });
  running.fields.clear();
  if (!fault.empty()) throw Error(fault);
}

template <class Exec>
std::size_t BoundaryEngine<Exec>::bytes() const {
  std::size_t total = 0;
  for (const auto& entry : state().programs) total += entry.second.bytes();
  for (const auto& exchange : state().exchanges) total += exchange.channel.bytes();
  return total;
}

SAMESUM_INSTANTIATE(BoundaryEngine)

}  // namespace SameSum::Impl
