// Headers checks that an if or switch header holds no assignment but the one that it tests. Run without
// arguments it checks the Go files under the current folder, and otherwise those under the folders given.
// Tests and generated files are left out.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	roots := os.Args[1:]
	if len(roots) == 0 {
		roots = []string{"."}
	}
	status := 0
	for _, root := range roots {
		findings, err := checkFolder(root)
		if err != nil {
			findings = append(findings, err.Error())
		}
		for _, finding := range findings {
			fmt.Fprintln(os.Stderr, finding)
			status = 1
		}
	}
	os.Exit(status)
}

func checkFolder(root string) (findings []string, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "testdata"}, entry.Name()):
			return filepath.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err == nil && !ast.IsGenerated(file) {
			findings = append(findings, checkFile(positions, file)...)
		}
		return err
	})
	return findings, err
}

func checkFile(positions *token.FileSet, file *ast.File) (findings []string) {
	for node := range ast.Preorder(file) {
		if header, tests := headerOf(node); header != nil && !isTested(header, tests) {
			findings = append(findings, fmt.Sprintf("%s: the condition does not test what this header does; give it a line of its own",
				positions.Position(header.Pos())))
		}
	}
	return findings
}

// headerOf returns the statement before the semicolon of an if or a switch, and all that the if or switch tests.
// The statement is nil if there is none.
func headerOf(node ast.Node) (header ast.Stmt, tests []ast.Node) {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init, []ast.Node{node.Cond}
	case *ast.TypeSwitchStmt:
		return node.Init, []ast.Node{node.Assign}
	case *ast.SwitchStmt:
		if node.Tag != nil {
			tests = append(tests, node.Tag)
		}
		for _, clause := range node.Body.List {
			for _, condition := range clause.(*ast.CaseClause).List {
				tests = append(tests, condition)
			}
		}
		return node.Init, tests
	}
	return nil, nil
}

// isTested reports whether the tests read every value that the header assigns. The results of one call count as
// one value, so that `if v, ok := m[k]; ok` passes. A header that assigns nothing, such as a bare call, does not pass.
func isTested(header ast.Stmt, tests []ast.Node) bool {
	read := map[string]bool{}
	for _, test := range tests {
		for node := range ast.Preorder(test) {
			if expression, ok := node.(ast.Expr); ok {
				read[types.ExprString(expression)] = true
			}
		}
	}
	isRead := func(target ast.Expr) bool { return read[types.ExprString(target)] }
	switch header := header.(type) {
	case *ast.IncDecStmt:
		return isRead(header.X)
	case *ast.AssignStmt:
		if len(header.Rhs) == 1 {
			return slices.ContainsFunc(header.Lhs, isRead)
		}
		return !slices.ContainsFunc(header.Lhs, func(target ast.Expr) bool { return !isRead(target) })
	}
	return false
}
