package spile;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.connector.catalog.*;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.*;
import org.apache.spark.sql.execution.datasources.v2.python.PythonDataSourceV2;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * The format "spile": gives each scan a Python data source of its own, with the query's columns, filters and
 * limit. Spark 4.1 pushes no columns to a Python source, and keeps the filters of one query for all later ones
 * on the same DataFrame, which then lose rows.
 *
 * Spark's own compiler, Janino, builds this on the driver. It knows no generics and no lambdas.
 */
public class PushDown implements TableProvider, DataSourceRegister {
  /** The metadata key by which LiteralRule knows a column of SAP, wherever a query has taken it. */
  public static final String ORIGIN = "spile.origin";

  public String shortName() { return "spile"; }

  public boolean supportsExternalMetadata() { return true; }

  public StructType inferSchema(CaseInsensitiveStringMap options) { return python().inferSchema(options); }

  public Table getTable(StructType schema, Transform[] partitioning, Map properties) {
    return new SapTable(schema, properties);
  }

  public static PythonDataSourceV2 python() {
    PythonDataSourceV2 source = new PythonDataSourceV2();
    source.setShortName("spile_scan");
    return source;
  }

  /** A filter as [name, operand...], and a value as [kind, text]. The kind is empty for those of no use. */
  static List serialize(Object value) {
    List items = new ArrayList();
    if (value instanceof Filter) {
      scala.Product filter = (scala.Product) value;
      items.add(filter.productPrefix());
      for (int i = 0; i < filter.productArity(); i++) items.add(serialize(filter.productElement(i)));
    } else if (value instanceof Object[]) {
      Object[] values = (Object[]) value;
      for (int i = 0; i < values.length; i++) items.add(serialize(values[i]));
    } else {
      boolean number = value instanceof Number && !(value instanceof Double || value instanceof Float);
      boolean date = value instanceof java.sql.Date || value instanceof java.time.LocalDate;
      items.add(value instanceof String ? "text" : number ? "number" : date ? "date" : "");
      items.add(value instanceof BigDecimal ? ((BigDecimal) value).toPlainString() : String.valueOf(value));
    }
    return items;
  }

  public static class SapTable implements SupportsRead {
    final StructType schema;
    public final Map properties;
    public final String id;
    /** LiteralRule's cache. */
    public final Map conversions = new ConcurrentHashMap();

    SapTable(StructType columns, Map properties) {
      this.properties = new CaseInsensitiveStringMap(properties);
      Map withoutSecret = new HashMap(this.properties);
      withoutSecret.remove("password");
      id = Integer.toHexString(withoutSecret.hashCode());
      StructType marked = new StructType();
      for (int i = 0; i < columns.length(); i++) {
        StructField column = columns.fields()[i];
        MetadataBuilder metadata = new MetadataBuilder().withMetadata(column.metadata());
        if (column.dataType() instanceof StringType) metadata.putString(ORIGIN, id + ":" + column.name().toUpperCase(Locale.ROOT));
        marked = marked.add(column.name(), column.dataType(), column.nullable(), metadata.build());
      }
      schema = marked;
    }

    public String name() { return "SAP " + properties.getOrDefault("table", properties.get("path")); }

    public StructType schema() { return schema; }

    public Set capabilities() { return Collections.singleton(TableCapability.BATCH_READ); }

    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
      Map all = new HashMap(properties);
      all.putAll(options);
      return new Builder(schema, all);
    }
  }

  public static class Builder
      implements SupportsPushDownFilters, SupportsPushDownRequiredColumns, SupportsPushDownLimit {
    final Map options;
    StructType columns;
    Filter[] filters = new Filter[0];

    Builder(StructType columns, Map options) {
      this.columns = columns;
      this.options = options;
    }

    /** Spark checks all of them again, so SAP need only leave out no row that they let through. */
    public Filter[] pushFilters(Filter[] offered) { return filters = offered; }

    public Filter[] pushedFilters() { return filters; }

    /** A count needs no column, but a batch does. */
    public void pruneColumns(StructType needed) {
      columns = needed.length() > 0 ? needed : new StructType().add(columns.fields()[0]);
    }

    public boolean pushLimit(int limit) {
      options.put("query_limit", String.valueOf(limit));
      return true;
    }

    public Scan build() {
      options.put("query_filters", new ObjectMapper().valueToTree(serialize(filters)).toString());
      SupportsRead table = (SupportsRead) python().getTable(columns, new Transform[0], options);
      return new DescribedScan(table.newScanBuilder(new CaseInsensitiveStringMap(options)).build(), filters);
    }
  }

  public static class DescribedScan implements Scan {
    final Scan scan;
    final Filter[] filters;

    DescribedScan(Scan scan, Filter[] filters) {
      this.scan = scan;
      this.filters = filters;
    }

    public String description() { return "OfferedFilters: " + Arrays.toString((Object[]) filters); }

    public StructType readSchema() { return scan.readSchema(); }

    public Batch toBatch() { return scan.toBatch(); }

    public CustomMetric[] supportedCustomMetrics() { return scan.supportedCustomMetrics(); }

    public Scan.ColumnarSupportMode columnarSupportMode() { return scan.columnarSupportMode(); }
  }
}
