// Implements the steps of the benchmark's web service with third-party libraries.
#include "tests/bench/service_steps.hpp"

#include <lz4.h>
#include <re2/re2.h>

#include <map>
#include <nlohmann/json.hpp>
#include <random>

namespace service_steps {
namespace {

struct Service {
  std::mt19937 random{1};
  RE2 paths{R"(/shop/(\d+)/(cart|order|quote))"};
  std::map<std::string, int64_t> sold;
  std::string text;
  nlohmann::json request;
  std::string packed;
};

Service& service() {
  static Service one;
  return one;
}

}  // namespace

size_t receive() {
  Service& it = service();
  const size_t items = 1 + it.random() % 12;
  it.text = R"({"path":"/shop/)" + std::to_string(it.random() % 1000) + R"(/order","items":[)";
  for (size_t item = 0; item < items; ++item) {
    it.text += R"({"name":"item )" + std::to_string(it.random() % 20'000) + R"(","count":)" +
               std::to_string(it.random() % 9) + (item + 1 < items ? "}," : "}]}");
  }
  return items;
}

void parse() {
  service().request = nlohmann::json::parse(service().text);
}

void route() {
  Service& it = service();
  int shop = 0;
  if (RE2::FullMatch(it.request["path"].get<std::string>(), it.paths, &shop)) it.request["shop"] = shop;
}

void price_item(size_t index) {
  nlohmann::json& item = service().request["items"][index];
  item["sold"] = service().sold[item["name"].get<std::string>()] += item["count"].get<int64_t>();
}

void serialize() {
  service().text = service().request.dump();
}

void compress() {
  Service& it = service();
  it.packed.resize(LZ4_COMPRESSBOUND(it.text.size()));
  it.packed.resize(static_cast<size_t>(LZ4_compress_default(
      it.text.data(), it.packed.data(), static_cast<int>(it.text.size()), static_cast<int>(it.packed.size()))));
}

}  // namespace service_steps
