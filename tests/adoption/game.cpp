// The example program of the manual. Its argument is the number of seconds to run; without one it ends at once.
#include <chrono>
#include <cstdlib>
#include <kymo/kymo.hpp>
#include <mutex>
#include <vector>

static std::mutex bank;

__attribute__((noinline)) void withdraw(std::vector<std::vector<double>>& receipts) {
  KYMO_FUNCTION();
  const std::lock_guard<std::mutex> lock(bank);
  receipts.emplace_back(100'000, 1.0);
  for (double& amount : receipts.back()) amount = amount / 3 + static_cast<double>(receipts.size());
  if (receipts.size() == 10) receipts.clear();
}

int main(int count, char** arguments) {
  const std::chrono::duration<double> length(count > 1 ? std::atof(arguments[1]) : 0.4);
  std::vector<std::vector<double>> receipts;
  for (const auto start = std::chrono::steady_clock::now(); std::chrono::steady_clock::now() - start < length;) {
    KYMO_FRAME("frame");
    withdraw(receipts);
  }
}
