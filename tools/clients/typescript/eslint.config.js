import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["dist/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error", "max-len": ["error", 120] } },
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts"] })),
  ...typescript.configs.recommendedTypeCheckedOnly.map((config) => ({ ...config, files: ["src/**/*.ts"] })),
  { files: ["src/**/*.ts"], languageOptions: { parserOptions: { projectService: true } } },
];
