import { TextInput, type TextInputProps } from "@mantine/core";
import { useState } from "react";

interface Props extends TextInputProps {
  value: string;
  onCommit: (value: string) => void;
}

/** Reports its text on Enter and on losing the focus, so that a half-typed address or condition is never used. */
export function CommitInput({ value, onCommit, ...props }: Props) {
  const [typed, setTyped] = useState<string>();
  function commitText() {
    if (typed !== undefined && typed !== value) onCommit(typed.trim());
    setTyped(undefined);
  }
  return (
    <TextInput
      {...props}
      spellCheck={false}
      value={typed ?? value}
      onChange={(event) => setTyped(event.currentTarget.value)}
      onBlur={commitText}
      onKeyDown={(event) => event.key === "Enter" && commitText()}
    />
  );
}
