import { acceptCompletion, autocompletion, type CompletionSource } from "@codemirror/autocomplete";
import { keywordCompletionSource, PostgreSQL } from "@codemirror/lang-sql";
import { setDiagnostics } from "@codemirror/lint";
import { Prec } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { useComputedColorScheme } from "@mantine/core";
import CodeMirror from "@uiw/react-codemirror";
import { useEffect, useMemo, useRef, useState } from "react";
import { styleNonce } from "../theme";

export interface ErrorPosition {
  line: number;
  column: number;
  message: string;
}

interface Props {
  label: string;
  value: string;
  height: string;
  placeholder?: string;
  complete: CompletionSource;
  error?: ErrorPosition;
  onChange: (value: string) => void;
  /** Called for Ctrl-Enter. */
  onSubmit?: (value: string) => void;
}

const basicSetup = { foldGutter: false, highlightActiveLine: false, highlightActiveLineGutter: false };
const completeKeyword = keywordCompletionSource(PostgreSQL, true, (label, type) => ({
  label,
  type,
  boost: -20,
}));

function underlineError(view: EditorView, error?: ErrorPosition): void {
  const { doc } = view.state;
  const diagnostics = [];
  if (error && error.line <= doc.lines) {
    const line = doc.line(error.line);
    const from = Math.min(line.from + error.column - 1, line.to);
    diagnostics.push({
      from,
      to: view.state.wordAt(from)?.to ?? Math.min(from + 1, line.to),
      severity: "error" as const,
      message: error.message,
    });
  }
  view.dispatch(setDiagnostics(view.state, diagnostics));
}

export function SqlEditor({ label, value, height, placeholder, complete, error, onChange, onSubmit }: Props) {
  const [view, setView] = useState<EditorView>();
  const submit = useRef(onSubmit);
  useEffect(() => {
    submit.current = onSubmit;
  });
  useEffect(() => view && underlineError(view, error), [view, error]);

  const extensions = useMemo(() => {
    const submitText = ({ state }: EditorView) => {
      submit.current?.(state.doc.toString());
      return true;
    };
    return [
      PostgreSQL.language,
      [complete, completeKeyword].map((autocomplete) => PostgreSQL.language.data.of({ autocomplete })),
      EditorView.cspNonce.of(styleNonce),
      EditorView.lineWrapping,
      autocompletion({ icons: false }),
      EditorView.contentAttributes.of({ "aria-label": label }),
      Prec.highest(
        keymap.of([
          { key: "Mod-Enter", run: submitText },
          { key: "Tab", run: acceptCompletion },
        ]),
      ),
    ];
  }, [complete, label]);

  return (
    <CodeMirror
      className="editor"
      theme={useComputedColorScheme()}
      value={value}
      height={height}
      placeholder={placeholder}
      basicSetup={basicSetup}
      indentWithTab={false}
      extensions={extensions}
      onChange={onChange}
      onCreateEditor={setView}
    />
  );
}
