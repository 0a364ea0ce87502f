import { readFileSync, readdirSync } from "node:fs";
import { defineConfig } from "vite";

// The libraries' licences ask that their notices go with every copy, and the bundle goes into the binary.
const notices = ["preact", "chart.js", "@kurkle/color", "lossless-json"].map((name) => {
  const file = readdirSync(`node_modules/${name}`).find((entry) => entry.startsWith("LICENSE"));
  return `${name}\n\n${readFileSync(`node_modules/${name}/${file}`, "utf8")}`;
});

export default defineConfig({
  // Relative addresses let a reverse proxy serve the console under a path of its own.
  base: "./",
  build: {
    emptyOutDir: false,
    // The Content-Security-Policy allows neither data: URLs nor inline scripts.
    assetsInlineLimit: 0,
    modulePreload: false,
    rolldownOptions: {
      output: {
        entryFileNames: "assets/console.js",
        assetFileNames: "assets/console[extname]",
        postFooter: `/*!\n${notices.join("\n")}*/`,
      },
    },
  },
});
