package spile;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.*;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.runtime.AbstractFunction1;

/**
 * Gives each comparison of an SAP text column the meaning that it has in `where`. It only finds and replaces
 * the comparisons; literals.py converts their literals.
 *
 * It runs in the analyzer, since the optimizer takes literals as they are. Janino compiles it: no generics
 * and no lambdas.
 */
public class LiteralRule extends Rule {
  /** Spark takes analyzer rules only when a session is built, so this adds to the list of a running one. */
  public static void install(Object analyzer) throws Exception {
    Field field = analyzer.getClass().getDeclaredField("postHocResolutionRules");
    field.setAccessible(true);
    List rules = new ArrayList(CollectionConverters.asJava((scala.collection.Seq) field.get(analyzer)));
    for (int i = 0; i < rules.size(); i++) {
      if (rules.get(i) instanceof LiteralRule) return;
    }
    rules.add(new LiteralRule());
    field.set(analyzer, toSeq(rules));
  }

  public TreeNode apply(TreeNode root) {
    LogicalPlan plan = (LogicalPlan) root;
    if (!plan.resolved()) return plan;
    Rewriter rewriter = new Rewriter();
    rewriter.findTables(plan);
    if (rewriter.tables.isEmpty()) return plan;
    LogicalPlan rewritten = rewriter.rewritePlan(plan);
    return rewriter.fetchConversions() ? rewriter.rewritePlan(plan) : rewritten;
  }

  static Seq toSeq(List items) { return CollectionConverters.asScala(items).toList(); }

  static class Rewriter extends AbstractFunction1 {
    /** The plan's SapTables by their id. */
    final Map tables = new HashMap();
    /** For each SapTable, the requests that it has no conversion for yet. */
    final Map requests = new IdentityHashMap();

    void findTables(LogicalPlan plan) {
      if (plan instanceof DataSourceV2Relation && ((DataSourceV2Relation) plan).table() instanceof PushDown.SapTable) {
        PushDown.SapTable table = (PushDown.SapTable) ((DataSourceV2Relation) plan).table();
        tables.put(table.id, table);
      }
      for (int i = 0; i < plan.children().size(); i++) findTables((LogicalPlan) plan.children().apply(i));
      Seq subqueries = plan.subqueries();
      for (int i = 0; i < subqueries.size(); i++) findTables((LogicalPlan) subqueries.apply(i));
    }

    /** One call of Python for each table. The schema of a data source is the only reply that Spark passes on. */
    boolean fetchConversions() {
      for (Iterator each = requests.keySet().iterator(); each.hasNext(); ) {
        PushDown.SapTable table = (PushDown.SapTable) each.next();
        List pending = new ArrayList((Set) requests.get(table));
        ObjectMapper json = new ObjectMapper();
        Map options = new HashMap(table.properties);
        options.put("query_literals", json.valueToTree(pending).toString());
        String reply = PushDown.python().inferSchema(new CaseInsensitiveStringMap(options)).fields()[0].metadata().getString("conversions");
        try {
          List conversions = (List) json.readValue(reply, List.class);
          for (int i = 0; i < pending.size(); i++) table.conversions.put(pending.get(i), conversions.get(i));
        } catch (java.io.IOException error) {
          throw new IllegalStateException(error);
        }
      }
      return !requests.isEmpty();
    }

    public Object apply(Object node) {
      if (node instanceof LogicalPlan) return rewritePlan((LogicalPlan) node);
      return rewriteExpression((Expression) node);
    }

    LogicalPlan rewritePlan(LogicalPlan plan) {
      if (plan.analyzed()) return plan;
      return (LogicalPlan) ((LogicalPlan) plan.mapChildren(this)).mapExpressions(this);
    }

    /** The table's id and the field's name, if `expression` is a text column of one of the plan's tables. */
    String[] findOrigin(Expression expression) {
      if (!(expression instanceof NamedExpression) || !(expression.dataType() instanceof StringType)) return null;
      NamedExpression column = (NamedExpression) expression;
      if (!column.metadata().contains(PushDown.ORIGIN)) return null;
      String[] origin = column.metadata().getString(PushDown.ORIGIN).split(":", 2);
      return tables.containsKey(origin[0]) ? origin : null;
    }

    boolean dependsOnSap(Expression expression) {
      for (int i = 0; i < expression.children().size(); i++) {
        if (dependsOnSap((Expression) expression.children().apply(i))) return true;
      }
      return findOrigin(expression) != null;
    }

    static String evaluateText(Expression expression) {
      if (!expression.foldable() || !(expression.dataType() instanceof StringType)) return null;
      Object value = expression.eval(null);
      return value == null ? null : value.toString();
    }

    /** What literals.py answers. It is empty where nothing changes, and until fetchConversions(). */
    List convert(Expression column, String operator, String literal) {
      String[] origin = findOrigin(column);
      if (origin == null || literal == null) return new ArrayList();
      PushDown.SapTable table = (PushDown.SapTable) tables.get(origin[0]);
      List request = Arrays.asList(new Object[] {origin[1], operator, literal});
      if (table.conversions.containsKey(request)) return (List) table.conversions.get(request);
      if (!requests.containsKey(table)) requests.put(table, new LinkedHashSet());
      ((Set) requests.get(table)).add(request);
      return new ArrayList();
    }

    static Expression makeText(Object text) { return Literal$.MODULE$.apply(text); }

    static Expression makeComparison(String operator, Expression left, Expression right) {
      if (operator.equals("<")) return new LessThan(left, right);
      if (operator.equals("<=")) return new LessThanOrEqual(left, right);
      if (operator.equals(">")) return new GreaterThan(left, right);
      if (operator.equals(">=")) return new GreaterThanOrEqual(left, right);
      if (operator.equals("<=>")) return new EqualNullSafe(left, right);
      return new EqualTo(left, right);
    }

    /** `other`, but failing for a value that `column` would hold in another form. */
    Expression addJoinCheck(Expression column, Expression other) {
      if (other.foldable() || !(other.dataType() instanceof StringType) || dependsOnSap(other)) return other;
      List check = convert(column, "JOIN", "");
      if (check.isEmpty()) return other;
      RaiseError error = new RaiseError(makeText(check.get(1)));
      Expression typed = new RaiseError(error.errorClass(), error.errorParms(), other.dataType());
      return new If(new RLike(other, makeText(check.get(0))), typed, other);
    }

    Expression rewriteComparison(BinaryComparison comparison) {
      Expression left = (Expression) comparison.children().apply(0);
      Expression right = (Expression) comparison.children().apply(1);
      if (!left.foldable() && !right.foldable()) {
        Object[] sides = {addJoinCheck(right, left), addJoinCheck(left, right)};
        return (Expression) comparison.withNewChildren(toSeq(Arrays.asList(sides)));
      }
      String operator = comparison.symbol();
      boolean isEquality = comparison instanceof EqualTo || comparison instanceof EqualNullSafe;
      Expression column = left.foldable() ? right : left;
      if (findOrigin(column) == null) return comparison;
      if (left.foldable() && !isEquality) operator = (operator.startsWith("<") ? ">" : "<") + operator.substring(1);
      List conversion = convert(column, isEquality ? "=" : operator, evaluateText(left.foldable() ? left : right));
      Expression result = null;
      for (int i = isEquality ? 0 : 1; i < conversion.size(); i += isEquality ? 1 : 2) {
        Expression part = isEquality ? makeComparison(operator, column, makeText(conversion.get(i)))
                                     : makeComparison((String) conversion.get(i), column, makeText(conversion.get(i + 1)));
        if (result == null) {
          result = part;
        } else if (!isEquality && conversion.get(0).equals("AND")) {
          result = new And(result, part);
        } else {
          result = new Or(result, part);
        }
      }
      if (result == null) return comparison;
      return result;
    }

    Expression rewriteIn(In test) {
      List items = new ArrayList();
      for (scala.collection.Iterator each = test.list().iterator(); each.hasNext(); ) {
        Expression item = (Expression) each.next();
        List values = convert(test.value(), "=", evaluateText(item));
        if (values.isEmpty()) items.add(addJoinCheck(test.value(), item));
        for (int i = 0; i < values.size(); i++) items.add(makeText(values.get(i)));
      }
      return new In(test.value(), toSeq(items));
    }

    Expression rewriteExpression(Expression original) {
      if (original instanceof SubqueryExpression) {
        SubqueryExpression subquery = (SubqueryExpression) original;
        return subquery.withNewPlan(rewritePlan((LogicalPlan) subquery.plan()));
      }
      if (original instanceof Between && findOrigin(((Between) original).input()) != null) {
        Between range = (Between) original;
        return new And(rewriteExpression(new GreaterThanOrEqual(range.input(), range.lower())),
                       rewriteExpression(new LessThanOrEqual(range.input(), range.upper())));
      }
      Expression expression = (Expression) original.mapChildren(this);
      if (expression instanceof BinaryComparison) return rewriteComparison((BinaryComparison) expression);
      if (expression instanceof In && findOrigin(((In) expression).value()) != null) return rewriteIn((In) expression);
      if (expression instanceof Like) {
        Like like = (Like) expression;
        String pattern = findOrigin(like.left()) == null ? null : evaluateText(like.right());
        if (pattern == null) return like;
        List converted = pattern.contains("*") || pattern.endsWith(" ") ? convert(like.left(), "LIKE", pattern) : new ArrayList();
        if (!converted.isEmpty()) return new Like(like.left(), makeText(converted.get(0)), like.escapeChar());
      }
      return expression;
    }
  }
}
