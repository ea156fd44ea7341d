package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

// An input is a file named on the command line, or standard input. A read ends when the command is interrupted.
type input struct {
	*io.PipeReader
	name string // for messages
	path string // absolute; empty unless it is a regular file, which can be read again
}

func openInput(cmd *cobra.Command, name string) (*input, error) {
	source, in := io.NopCloser(cmd.InOrStdin()), &input{name: "standard input"}
	if name != "-" {
		info, err := os.Stat(name)
		if err == nil && info.IsDir() {
			err = fmt.Errorf("%s is a directory", name)
		}
		if err == nil {
			source, err = os.Open(name)
		}
		if err != nil {
			return nil, badInput(err)
		}
		if in.name = name; info.Mode().IsRegular() {
			in.path, _ = filepath.Abs(name)
		}
	}
	reader, writer := io.Pipe()
	stop := context.AfterFunc(cmd.Context(), func() { writer.CloseWithError(cmd.Context().Err()) })
	go func() {
		defer stop()
		defer source.Close()
		_, err := io.Copy(writer, source)
		writer.CloseWithError(err)
	}()
	in.PipeReader = reader
	return in, nil
}
