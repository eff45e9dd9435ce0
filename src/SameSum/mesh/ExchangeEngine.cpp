#include "SameSum/mesh/ExchangeEngine.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <deque>
#include <set>

#include "SameSum/exchange/Channel.hpp"
#include "SameSum/mesh/FluxStore.hpp"
#include "SameSum/support/Digest.hpp"
#include "SameSum/support/PlanState.hpp"

namespace SameSum::Impl {
namespace {

bool overlap(const FieldPart& a, const FieldPart& b) {
  return a.data == b.data && a.first < b.first + b.count && b.first < a.first + a.count;
}

void require_apart(const char* call, const FieldPair& pair, std::span<const FieldPair> others) {
  for (const FieldPair& other : others)
    if (overlap(pair.to, other.to) || overlap(pair.to, other.from) || overlap(pair.from, other.to))
      fail(call, "a field or register is already in an exchange that has not finished; pass it once, and finish first");
}

void check_pairs(Verb verb, const Refinement& levels, const ExchangeSettings& settings,
                 std::span<const FieldPair> pairs) {
  const bool is_in_place = verb == Verb::SumBoundary || verb == Verb::FillBoundary || verb == Verb::OverrideSync;
  // Fluxes only ever add to their register, and each point takes them in turn.
  const bool shares_target = verb == Verb::AddCoarseFlux || verb == Verb::AddFineFlux;
  for (std::size_t p = 0; p < pairs.size(); ++p) {
    check_pair(verb, levels, settings, pairs[p]);
    if (!shares_target) require_apart(name_of(verb), pairs[p], pairs.first(p));
    if (!is_in_place && overlap(pairs[p].to, pairs[p].from))
      fail(name_of(verb), "the two fields are one; use sum_boundary or fill_boundary");
  }
}

/// All that decides the tables and the messages of a call.
std::uint64_t shape_of(Verb verb, std::span<const FieldPair> pairs, Op op) {
  Digest shape;
  shape.add(verb, op);
  for (const FieldPair& pair : pairs) {
    shape.add_all(pair.dst.low).add_all(pair.dst.high);
    for (const FieldPart* part : {&pair.to, &pair.from}) {
      const FieldData& field = *part->data;
      shape.add(field.type.scalar, field.type.scalars, field.is_interleaved, part->count).add_all(field.order);
      shape.add_all(std::span(field.nodal).subspan(part->first, part->count));
    }
  }
  return shape.value();
}

Operand operand_of(const FieldPair& pair, const AxisOrder& order, int first, int count) {
  constexpr int max_lanes = 1024;
  const FieldData& to = *pair.to.data;
  const FieldData& from = *pair.from.data;
  const int scalars = to.type.scalars;
  const bool has_lanes = to.is_interleaved && from.is_interleaved && count * scalars <= max_lanes;
  return {{to.patches_along(order), pair.to.first + first},
          {from.patches_along(order), pair.from.first + first},
          pair.factor,
          to.type.scalar,
          has_lanes ? 1 : count,
          has_lanes ? count * scalars : scalars,
          to.is_compact && from.is_compact};
}

}  // namespace

template <class Exec>
struct ExchangeEngine<Exec>::State {
  struct Exchange {
    Exchange(const Communicator& comm, bool is_staged) : channel(comm, is_staged) {}
    Channel<Exec> channel;
    Verb verb{};
    std::vector<FieldPair> pairs;  // empty when it is not in flight
  };

  struct Known {
    Known(const Exec& exec, const Pattern& given, Program compiled)
        : pattern(given), program(exec, std::move(compiled)) {}
    Pattern pattern;
    LoadedProgram<Exec> program;
  };

  State(const char* call, Refinement layouts, ExchangeSettings chosen)
      : levels(std::move(layouts)), settings(std::move(chosen)), comm(levels.coarse->comm.get(), call) {}

  const LoadedProgram<Exec>& program_for(const Exec& exec, const Pattern& pattern) {
    for (const Known& known : programs)
      if (known.pattern == pattern) return known.program;
    Program program =
        compile(name_of(pattern.verb), schedule_of(*rule_for(pattern, levels, settings), pattern.order, pattern.op),
                pattern.op, settings.strategy, runs_on_host<Exec>);
    return programs.emplace_back(exec, pattern, std::move(program)).program;
  }

  /// Each run of components with one pattern is a job.
  void list_jobs(const Exec& exec, Verb verb, const FieldPair& pair, Op op) {
    if (pair.from.is_on_no_boxes()) return;
    for (int first = 0, last = 0; first < pair.to.count; first = last) {
      const Pattern pattern = Pattern::of(verb, op, settings, pair, first);
      while (last < pair.to.count && Pattern::of(verb, op, settings, pair, last) == pattern) ++last;
      jobs.push_back({&program_for(exec, pattern), operand_of(pair, pattern.order, first, last - first)});
    }
  }

  void require_idle(const char* call, const FieldPair& pair) const {
    for (const auto& exchange : exchanges) require_apart(call, pair, exchange.pairs);
  }

  Refinement levels;
  ExchangeSettings settings;
  Communicator comm;
  std::optional<FluxStore<Exec>> fluxes;
  std::deque<Known> programs;
  std::set<std::uint64_t> known_shapes;
  std::deque<Exchange> exchanges;
  std::vector<typename Channel<Exec>::Job> jobs;
};

template <class Exec>
ExchangeEngine<Exec>::ExchangeEngine(const char* call, const Exec& exec,
                                     const std::shared_ptr<const LayoutData>& coarse,
                                     const std::shared_ptr<const LayoutData>& fine, const ExchangeSettings& settings,
                                     const std::optional<Expected>& expected)
    : state_(make_shared_until_finalize<State>(call, Refinement(call, coarse, fine), settings)) {
  const Kokkos::Profiling::ScopedRegion region(text("SameSum::", call));
  state_->comm.require_same(call, "the layouts, the src and dst widths or the other options",
                            Digest().add(settings.digest(), coarse->digest, fine->digest).value());
  state_->comm.collectively(call, [&] {
    settings.check(call, state_->levels);
    if (expected)
      state_->program_for(
          exec, {expected->verb, expected->nodal, {0, 1, 2}, ADD_DETERMINISTIC, settings.dst, settings.walls.of(0)});
  });
}

template <class Exec>
void ExchangeEngine<Exec>::add_flux_store(const char* call, const Exec& exec, const ValueType& type,
                                          int components) const {
  State& plan = *state_;
  plan.comm.require_same(call, "the value type or the components",
                         Digest().add(type.scalar, type.scalars, components).value());
  plan.comm.collectively(
      call, [&] { plan.fluxes.emplace(call, exec, plan.levels, type, components, plan.settings.drop_in_holes); });
}

template <class Exec>
FieldPart ExchangeEngine<Exec>::flux_store(const char* call) const {
  return usable_plan(call, state_.get()).fluxes->part();
}

template <class Exec>
void ExchangeEngine<Exec>::clear_flux_store(const char* call, const Exec& exec) const {
  State& plan = usable_plan(call, state_.get());
  plan.require_idle(call, {plan.fluxes->part(), plan.fluxes->part()});
  plan.fluxes->use_on(exec);
  plan.fluxes->clear();
}

template <class Exec>
int ExchangeEngine<Exec>::start(const Exec& exec, Verb verb, std::span<const FieldPair> pairs, Op op) const {
  const char* call = name_of(verb);
  State& plan = usable_plan(call, state_.get());
  const Kokkos::Profiling::ScopedRegion region(std::string("SameSum::") + call);
  check_pairs(verb, plan.levels, plan.settings, pairs);
  for (const FieldPair& pair : pairs) plan.require_idle(call, pair);

  std::size_t idle = 0;
  while (idle < plan.exchanges.size() && !plan.exchanges[idle].pairs.empty()) ++idle;
  if (idle == plan.exchanges.size())
    plan.exchanges.emplace_back(plan.comm, needs_staging(plan.settings.transport, runs_on_host<Exec>));
  auto& exchange = plan.exchanges[idle];
  const auto prepare = [&] {
    plan.jobs.clear();
    for (const FieldPair& pair : pairs) plan.list_jobs(exec, verb, pair, op);
    exchange.channel.prepare(call, exec, plan.jobs);
  };
  // Only a new shape of call builds tables or can pass a limit, so only then do the ranks agree that all is well.
  if (const std::uint64_t shape = shape_of(verb, pairs, op); plan.known_shapes.contains(shape)) {
    prepare();
  } else {
    plan.comm.require_same(call, "the op or the fields", shape);
    plan.comm.collectively(call, prepare);
    plan.known_shapes.insert(shape);
  }
  if (plan.fluxes) plan.fluxes->use_on(exec);
  exchange.channel.start(call);
  exchange.verb = verb;
  exchange.pairs.assign(pairs.begin(), pairs.end());
  return static_cast<int>(idle);
}

template <class Exec>
void ExchangeEngine<Exec>::finish(int exchange) const {
  State& plan = usable_plan("PendingExchange::finish", state_.get());
  auto& running = plan.exchanges[exchange];
  const char* call = name_of(running.verb);
  const Kokkos::Profiling::ScopedRegion region(std::string("SameSum::") + call);
  const std::string fault = fault_of(call, [&] { running.channel.finish(call); });
  running.pairs.clear();
  if (!fault.empty()) throw Error(fault);
  if (running.verb == Verb::Reflux) plan.fluxes->clear();
}

template <class Exec>
const ExchangeSettings& ExchangeEngine<Exec>::settings(const char* call) const {
  return usable_plan(call, state_.get()).settings;
}

template <class Exec>
std::size_t ExchangeEngine<Exec>::bytes() const {
  const State& plan = usable_plan("bytes", state_.get());
  std::size_t total = plan.fluxes ? plan.fluxes->bytes() : 0;
  for (const auto& known : plan.programs) total += known.program.bytes();
  for (const auto& exchange : plan.exchanges) total += exchange.channel.bytes();
  return total;
}

SAMESUM_INSTANTIATE(ExchangeEngine)

}  // namespace SameSum::Impl
