import com.sun.source.tree.*;
import com.sun.source.util.*;
import javax.tools.*;

/** Prints the path, name, first line and last line of each class and method that javac finds. */
public class JavaSymbols {
    public static void main(String[] paths) throws Exception {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        var files = compiler.getStandardFileManager(null, null, null).getJavaFileObjects(paths);
        var task = (JavacTask) compiler.getTask(null, null, diagnostic -> {}, null, null, files);
        SourcePositions positions = Trees.instance(task).getSourcePositions();
        for (CompilationUnitTree unit : task.parse()) {
            new TreeScanner<Void, String>() {
                String className;

                String printSymbol(Tree tree, String scope, String name) {
                    LineMap lines = unit.getLineMap();
                    System.out.printf("%s\t%s\t%d\t%d%n", unit.getSourceFile().getName(), scope + name,
                        lines.getLineNumber(positions.getStartPosition(unit, tree)),
                        lines.getLineNumber(positions.getEndPosition(unit, tree) - 1));
                    return scope + name + ".";
                }

                @Override public Void visitClass(ClassTree tree, String scope) {
                    String outerName = className;
                    className = tree.getSimpleName().toString();
                    super.visitClass(tree, className.isEmpty() ? scope : printSymbol(tree, scope, className));
                    className = outerName;
                    return null;
                }

                @Override public Void visitMethod(MethodTree tree, String scope) {
                    String name = tree.getReturnType() == null ? className : tree.getName().toString();
                    return super.visitMethod(tree, printSymbol(tree, scope, name));
                }
            }.scan(unit, "");
        }
    }
}
