import { type CSSVariablesResolver, createTheme } from "@mantine/core";

/** The content security policy permits only style elements that carry it. */
export const styleNonce = document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content ?? "";

export const theme = createTheme({
  primaryColor: "teal",
  primaryShade: { light: 9, dark: 8 },
  defaultRadius: "md",
  fontFamily: '"Inter Variable", system-ui, sans-serif',
  fontFamilyMonospace: 'ui-monospace, "Cascadia Mono", Consolas, "DejaVu Sans Mono", monospace',
  headings: {
    fontWeight: "600",
    sizes: { h1: { fontSize: "1.25rem" }, h2: { fontSize: "0.95rem" }, h3: { fontSize: "0.875rem" } },
  },
  cursorType: "pointer",
  respectReducedMotion: true,
  components: {
    Text: { defaultProps: { size: "sm" } },
    Badge: { defaultProps: { variant: "light", radius: "sm", tt: "none", fw: 600 } },
    Select: { defaultProps: { allowDeselect: false } },
    Modal: { defaultProps: { closeButtonProps: { "aria-label": "Close" } } },
  },
});

/** Dimmed text needs more contrast than by default, and large tinted areas less. */
export const resolveCssVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    "--mantine-color-dimmed": "#5c636b",
    "--mantine-color-teal-light": "#e0f3ec",
    "--mantine-color-teal-light-hover": "#cdebdf",
    "--mantine-color-teal-light-color": "#066649",
    "--mantine-color-red-light": "#fff0f0",
  },
  dark: { "--mantine-color-dimmed": "#a6a7ab", "--mantine-color-red-light": "#432425" },
});
