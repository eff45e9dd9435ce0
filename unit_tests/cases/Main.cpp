// samesum-cases REQUESTS.json RESULTS.json: translates between conformance cases and the public interface.
#include <mpi.h>

#include <cstdio>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "SameSum/support/Error.hpp"
#include "cases/Requests.hpp"
#include "common/Runtime.hpp"

namespace {

using nlohmann::json;

double number_of(const json& text) { return std::strtod(text.get_ref<const std::string&>().c_str(), nullptr); }

std::vector<double> numbers_of(const json& texts) {
  std::vector<double> numbers;
  for (const json& text : texts) numbers.push_back(number_of(text));
  return numbers;
}

template <class T>
void read(const json& object, const char* key, T& value) {
  if (object.contains(key)) object[key].get_to(value);
}

void read(const json& object, const char* key, std::vector<double>& values) {
  if (object.contains(key)) values = numbers_of(object[key]);
}

Cases::Boxes boxes_of(const json& given) {
  Cases::Boxes boxes;
  read(given, "boxes", boxes.corners);
  read(given, "owners", boxes.owners);
  read(given, "ghost", boxes.ghost);
  for (const json& row : given.value("data", json::array())) boxes.data.push_back(numbers_of(row));
  return boxes;
}

Cases::Particle particle_of(const json& given) {
  Cases::Particle particle;
  read(given, "box", particle.box);
  read(given, "cell", particle.cell);
  read(given, "position", particle.position);
  read(given, "offsets", particle.offsets);
  read(given, "values", particle.values);
  if (given.contains("weight")) particle.weight = number_of(given["weight"]);
  return particle;
}

Cases::Request request_of(const json& given) {
  Cases::Request request;
  read(given, "op", request.op);
  request.is_float = given.at("type") == "f32";
  read(given, "strategy", request.strategy);
  read(given, "domain", request.domain);
  read(given, "periodic", request.periodic);
  read(given, "nodal", request.nodal);
  request.boxes = boxes_of(given);
  request.from = boxes_of(given.value("from", json::object()));
  read(given, "src", request.src);
  read(given, "dst", request.dst);
  read(given, "order", request.order);
  read(given, "reach", request.reach);
  read(given, "repeat", request.repeat);
  read(given, "walls", request.walls);
  read(given, "origin", request.origin);
  read(given, "spacing", request.spacing);
  for (const json& particle : given.value("particles", json::array()))
    request.particles.push_back(particle_of(particle));
  read(given, "values", request.values);
  read(given, "keys", request.keys);
  read(given, "size", request.size);
  return request;
}

json in_hex(const Cases::Rows& rows) {
  json texts = json::array();
  for (const auto& row : rows) {
    json& line = texts.emplace_back(json::array());
    for (const double value : row) {
      std::array<char, 32> text{};
      std::snprintf(text.data(), text.size(), "%a", value);
      line.push_back(text.data());
    }
  }
  return texts;
}

json result_of(const Cases::Request& request) {
  const std::map<std::string, Cases::Rows (*)(const Cases::Request&)> operations{
      {"sum_boundary", Cases::sum_boundary},
      {"fill_boundary", Cases::fill_boundary},
      {"parallel_add", Cases::parallel_add},
      {"deposit", Cases::deposit},
      {"deposit_terms", Cases::deposit_terms},
      {"scatter_add", Cases::scatter_add},
      {"sum", Cases::sum},
      {"inclusive_scan", Cases::inclusive_scan},
      {"reduce_by_key", Cases::reduce_by_key}};
  if (!operations.contains(request.op)) throw std::runtime_error("SameSum has no operation '" + request.op + "'");
  json result;
  try {
    result["data"] = in_hex(operations.at(request.op)(request));
  } catch (const SameSum::Error& error) {
    result = {{"error", error.what()}};
  }
  int threw = result.contains("error") ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &threw, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (threw != 0 && threw != Examples::world_size()) throw std::runtime_error("only some ranks threw");
  return result;
}

}  // namespace

int main(int argc, char** argv) {
  return Examples::run_program(argc, argv, [&] {
    if (argc != 3) throw std::runtime_error("usage: samesum-cases REQUESTS.json RESULTS.json");
    std::ifstream in(argv[1]);
    if (!in) throw std::runtime_error(std::string("cannot read ") + argv[1]);
    json results = json::array();
    for (const json& request : json::parse(in)) results.push_back(result_of(request_of(request)));
    if (Examples::world_rank() == 0 && !(std::ofstream(argv[2]) << results << std::endl))
      throw std::runtime_error(std::string("cannot write ") + argv[2]);
    return 0;
  });
}
