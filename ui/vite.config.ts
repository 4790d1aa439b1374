import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { defineConfig, type Plugin } from "vite";

function formatStringLiteral(bytes: Buffer): string {
  const escapeByte = (byte: string) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `"${bytes.toString("latin1").replace(/[^ -~]|["\\?]/g, escapeByte)}"sv`;
}

/** Writes the built files into DIRECTORY.cpp, as the definition of the server's list_assets(). */
function embedAssets(): Plugin {
  return {
    name: "embed-assets",
    writeBundle({ dir = "" }) {
      const items = readdirSync(dir, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => join(entry.parentPath, entry.name))
        .map((path) => `{"/${relative(dir, path)}", ${formatStringLiteral(readFileSync(path))}},`);
      writeFileSync(
        `${dir}.cpp`,
        `#include "server/web/assets.hpp"
std::span<const spile::server::Asset> spile::server::list_assets() {
using namespace std::string_view_literals;
static constexpr Asset assets[] = {
${items.sort().join("\n")}
};
return assets;
}
`,
      );
    },
  };
}

export default defineConfig({
  plugins: [embedAssets()],
  build: {
    emptyOutDir: true,
    license: { fileName: "licenses.txt" },
    // An older target would rewrite light-dark(), on which the themes depend.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
  },
});
