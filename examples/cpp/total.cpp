// Adds up the net value of order items: total [SYSTEM]
#include <iostream>
#include <spile/spile.hpp>

int main(int count, char** arguments) try {
  const spile::System sap = spile::connect({{"sap", count > 1 ? arguments[1] : "sandbox"}});
  spile::Read read = sap.read(  // stored amounts count the currency's smallest unit
      "VBAP", {{"fields", "NETWR"}, {"where", "WAERK = ?"}, {"param", "EUR"}, {"stored-amounts", "true"}});
  __int128 cents = 0;
  while (const spile::Batch batch = read.next()) {  // an ArrowArray; Arrow C++ and DuckDB import it as it is
    const auto* amounts = static_cast<const __int128*>(batch->children[0]->buffers[1]);
    for (std::int64_t row = 0; row < batch->length; ++row) cents += amounts[row];
  }
  std::cout << read.figures().rows << " items, " << static_cast<std::int64_t>(cents) << " cents\n";
} catch (const spile::Error& error) {
  std::cerr << error.what() << '\n';
  return error.exit_status();
}
